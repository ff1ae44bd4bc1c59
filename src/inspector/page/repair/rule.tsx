import type { Force } from "../../../core/model/item.js";
import type { Command } from "../../../index.js";
import { useForm } from "../drafts.js";
import { Drafted, required } from "./decide.js";
import { ForceField, jsonIn, TextField } from "./fields.js";

export function NewRule() {
  const { text, name, force, scope } = useForm().fields as Record<string, string | undefined>;
  const commandsOf = (): Command[] => [
    {
      op: "record",
      kind: "instruction",
      id: name?.trim() || undefined,
      text: required(text, "A rule"),
      force: force as Force | undefined,
      scope: jsonIn("scope", scope, {}),
    },
  ];
  return (
    <Drafted commandsOf={commandsOf} done="Added the rule">
      <TextField name="text" label="The rule" rows={3} />
      <ForceField initial="must" />
      <details>
        <summary>More fields</summary>
        <TextField name="name" label="Id (optional)" />
        <TextField name="scope" label="Scope, as JSON" isCode placeholder='{ "env": "prod" }' />
      </details>
    </Drafted>
  );
}
