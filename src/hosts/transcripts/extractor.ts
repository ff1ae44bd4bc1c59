import { idFrom } from "../../agent/ids.js";
import { outranks } from "../../core/model/authority.js";
import type { Command, Recording } from "../../core/model/commands.js";
import { refuse } from "../../core/model/errors.js";
import { sameJson } from "../../core/model/json.js";
import { parseCommands } from "../../core/model/parse.js";
import { quote } from "../../core/model/wording.js";
import type { Transcript } from "./transcript.js";

/**
 * Adds to what the rules found, with a model for instance. It returns `record` and `propose` commands. A `record`
 * with the id of one that was `found` replaces it, which is how to change an item's edges.
 */
export type Extractor = (
  transcript: Transcript,
  found: readonly Command[],
) => readonly Command[] | Promise<readonly Command[]>;

/** A model reads tool results too, so it must not be a way for them to gain the user's authority. */
function guarded(command: Recording, original: Command | undefined, typed: readonly string[]): Recording {
  const { kind, text = "", data, authority } = command;
  const name = `The extractor's ${kind} ${quote(command.id ?? text)}`;
  if (command.supersedes || command.probe) {
    refuse("invalid", `${name} has \`supersedes\` or \`probe\`, which an extractor may only propose.`);
  }
  const isRule = kind === "instruction" || kind === "criterion";
  if (isRule || outranks(authority ?? "agent", "agent")) {
    const isUnchanged =
      original?.op === "record" &&
      original.authority === "user" &&
      sameJson([original.kind, original.text, original.data], [kind, text, data]);
    const isQuoted = text !== "" && data === undefined && typed.some((words) => words.includes(text));
    if (authority === "system" || !(isUnchanged || isQuoted)) {
      refuse("authority", `${name} is not the user's words, word for word. It can be proposed instead.`);
    }
  }
  const wasTool = original?.authority === "tool";
  return { ...command, ...(isRule && { unverified: true }), ...(wasTool && { authority: "tool" }) };
}

export async function withExtractor(
  transcript: Transcript,
  found: readonly Command[],
  extractor: Extractor,
): Promise<Command[]> {
  const added = await extractor(transcript, structuredClone(found));
  parseCommands(added);
  const typed = transcript.steps.flatMap((step) =>
    step.type === "message" && step.speaker === "user" ? [step.text] : [],
  );
  const commands = [...found];
  const positions = new Map(found.flatMap((each, at) => (each.op === "record" ? [[each.id, at] as const] : [])));
  for (const command of added) {
    if (command.op !== "record" && command.op !== "propose") {
      refuse("invalid", `An extractor may record and propose, but not ${command.op}. Put that in a proposal.`);
    }
    // Without an id, ingesting again would add it again.
    const id = command.id ?? idFrom("extracted", positions.keys().next().value ?? "", command);
    const at = (command.op === "record" ? positions.get(id) : undefined) ?? commands.length;
    commands[at] = command.op === "record" ? guarded({ ...command, id }, found[at], typed) : { ...command, id };
  }
  return commands;
}
