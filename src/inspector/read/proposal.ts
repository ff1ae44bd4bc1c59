import type { Command, Proposal } from "../../index.js";
import type { Wording } from "../../model/item.js";
import { normalScope } from "../../model/scope.js";
import { impactOf } from "./impact.js";
import type { Source } from "./source.js";

/** What a version says, without who said it. */
export type Saying = Pick<Wording, "text" | "data" | "force" | "scope" | "fingerprint">;

/** What an item would say after a command, and the command's fields that this leaves untold. */
function outcomeOf(command: Command, before: Saying | undefined): { after?: Saying; rest: object } {
  if (!before || (command.op !== "revise" && command.op !== "put")) return { after: before, rest: command };
  const { text, data, force, scope, ...rest } = command;
  // A `put` clears whatever it does not name.
  const kept =
    command.op === "revise" ? before : { text: "", data: undefined, force: before.force && "must", scope: {} };
  const after = {
    text: text ?? kept.text,
    data: data === undefined ? kept.data : data,
    force: force ?? kept.force,
    scope: scope ? normalScope(scope) : kept.scope,
  };
  return { after: after as Saying, rest };
}

export function proposalOf(source: Source, { commands, whatIf, items: _, ...proposal }: Proposal) {
  const askedBy = (command: Command) => {
    const id = "id" in command ? command.id : undefined;
    const item = id === undefined ? undefined : source.get(id);
    const before = item && { text: item.text, data: item.data, force: item.force, scope: item.scope };
    const { after, rest } = outcomeOf(command, before);
    const fields = Object.entries(rest).filter(([name]) => name !== "op" && name !== "id");
    const changedSince = item && item.provenance.seq > proposal.provenance.seq ? item.provenance : undefined;
    return { op: command.op, target: id, before, after, fields, changedSince };
  };
  // Whole, since nobody should approve what they cannot read.
  return { ...proposal, commands: commands.map(askedBy), impact: whatIf && impactOf(source, whatIf) };
}
