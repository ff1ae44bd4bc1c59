// What every reader gives: steps, and notes of what it did not understand.
import { inputOf, stringOf } from "../../../agent/loose.js";
import type { Call, Ending, Place, Result, Speaker, Step } from "../../../agent/steps.js";
import { defined } from "../../../core/model/json.js";
import { quote } from "../../../core/model/wording.js";

/** Something that was not understood. */
export interface Miss {
  readonly type: "miss";
  readonly what: string;
  readonly source: string;
}

export type Parsed = Step | Miss;

export function miss(what: string, { source }: Place): Miss {
  return { type: "miss", what, source };
}

export function unknownType(thing: string, type: unknown, place: Place): Miss {
  return miss(stringOf(type) ? `a ${thing} of type ${quote(stringOf(type))}` : `a ${thing} with no type`, place);
}

export function call(id: unknown, name: unknown, input: unknown, place: Place): Call {
  return { type: "call", callId: stringOf(id), name: stringOf(name) || "unnamed", input: inputOf(input), ...place };
}

export function ended(id: unknown, ending: Ending, place: Place): Result {
  return defined({ type: "result", callId: stringOf(id), ...ending, ...place });
}

/** Puts the words that are in the user's role down to who really said them. */
export function attributedTo<Read extends Parsed>(speaker: Speaker, readings: readonly Read[]): Read[] {
  return readings.map((read) => (read.type === "message" && read.speaker === "user" ? { ...read, speaker } : read));
}

/** Several blocks of text in one message are one turn. */
export function joinTurns<Read extends Parsed>(readings: readonly Read[]): Read[] {
  const joined: Read[] = [];
  for (const read of readings) {
    const last = joined.at(-1);
    if (read.type === "message" && last?.type === "message" && last.speaker === read.speaker) {
      joined[joined.length - 1] = { ...last, text: `${last.text}\n\n${read.text}` };
    } else joined.push(read);
  }
  return joined;
}
