import { asWritten } from "../text/wording.js";
import { argumentsOf, type Work } from "./dialogue.js";

// A user asks for "the blue one", and the call says "B-11". Only the lookup that listed both connects the two.

/** A result may be cut short, and then it does not parse. */
const recordsIn = (text: string): string[] => text.split(/^\s*[[{]/.test(text) ? /\}\s*,\s*\{/ : /\n|[;.] /);

/** An entry of a lookup's answer that a call has singled out. */
export interface Choice {
  readonly record: string;
  /** The answer's other entries. */
  readonly passedOver: readonly string[];
}

/** The entries that a call chose from the lookups that it relies on: each has a value of the call's that no other has. */
export function choicesOf(call: Work, work: readonly Work[]): Choice[] {
  const lookups = work.filter(({ id, action }) => call.reliesOn.includes(id) && action.nature !== "effect");
  return lookups.flatMap(({ action, text }) => {
    const [records, asked] = [recordsIn(text), argumentsOf(action)];
    const chosen = argumentsOf(call.action).flatMap((value) => {
      const holding = asked.includes(value) ? [] : records.filter((record) => asWritten(value, record));
      return holding.length === 1 ? holding : [];
    });
    return [...new Set(chosen)].map((record) => ({ record, passedOver: records.filter((each) => each !== record) }));
  });
}
