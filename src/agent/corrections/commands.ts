import type { Command } from "../../core/model/commands.js";
import type { Item, Pin } from "../../core/model/item.js";
import { quote } from "../../core/model/wording.js";
import { idFrom } from "../ids.js";
import { suggestion } from "../inference/infer.js";
import { forceOf } from "../text/constraints.js";
import type { Quotation, ValueCorrection } from "./dialogue.js";

export type Revision = Extract<Command, { op: "revise" }>;
type Proposed = Extract<Command, { op: "propose" }>;

const reasonFor = (words: string): string => `The user later said ${quote(words)}`;

/** Whether a proposal is a correction that was heard or inferred. */
export const isHeardProposal = (id: string): boolean => id.startsWith("correction-");

/** The item for a value, as the user first gave it. */
export function valueRecord(id: string, { text, turn }: Quotation, rest: Pick<Revision, "scope" | "source">): Command {
  const reliesOn = [suggestion(turn.id, "words", "they are words of this message")];
  return { op: "record", id, kind: "observation", text, authority: "user", reliesOn, ...rest };
}

/** The member by which a call relies on a value, or on a rule that it went by. */
export function pinTo({ id, version, text }: Pick<Item, "id" | "version" | "text">): Required<Pin> {
  return { id, version, inferred: { rule: "value", evidence: `it was made on ${quote(text)}` } };
}

export function valueRevision({ id, now }: ValueCorrection, source?: string): Revision {
  const { text, turn, isRecalled } = now;
  const evidence = isRecalled ? "this message goes back to them" : "they are words of this message";
  const reason = isRecalled ? `The user went back to ${quote(text)}` : reasonFor(text);
  return {
    op: "revise",
    id,
    text,
    authority: "user",
    reliesOn: [suggestion(turn.id, "words", evidence)],
    reason,
    source,
  };
}

/** `formal` keeps a rule free of the message, as it was: retracting that must not take the rule along. */
export function ruleRevision(id: string, sentence: string, messageId: string, { isFormal = false } = {}): Revision {
  const reliesOn = [suggestion(messageId, "sentence", "it is a sentence of this message")];
  const rest = isFormal ? {} : { reliesOn, force: forceOf(sentence) };
  return { op: "revise", id, text: sentence, reason: reasonFor(sentence), source: messageId, ...rest };
}

/** Puts a revision to the user. Until it is answered, a brief shows the words beside a rule. */
export function proposalOf(revision: Revision, messageId: string, isRule: boolean): Proposed {
  const { id, text, reason, source } = revision;
  const commands: Proposed["commands"] = isRule
    ? [
        { ...revision, heard: true },
        { op: "confirm", id },
      ]
    : [revision];
  return { op: "propose", id: idFrom("correction", messageId, text, id), commands, reason, source };
}

/** Gives a recorded item other pins in each of its sets. Nobody has looked at it, so all else stays as it is. */
export function repin(
  { id, supports, selections = [], authority }: Item,
  change: (set: readonly Pin[]) => Pin[],
): Revision {
  const sets = (supports.length > 0 ? supports : [[]]).map((set, at) => [
    ...change(set),
    ...selections.filter((selection) => selection.set === at),
  ]);
  return { op: "revise", id, supports: sets, material: false, ...(authority === "tool" && { authority }) };
}

/** Makes a recorded item rely on something more, unless it does already. */
export function attach(item: Item, ...pins: readonly Pin[]): Revision[] {
  const missing = (set: readonly Pin[]): Pin[] => pins.filter((pin) => !set.some(({ id }) => id === pin.id));
  if (item.supports.length > 0 && item.supports.every((set) => missing(set).length === 0)) return [];
  return [repin(item, (set) => [...set, ...missing(set)])];
}
