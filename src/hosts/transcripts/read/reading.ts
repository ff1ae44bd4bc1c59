// What every reader is given and gives back.
import { defined } from "../../../model/json.js";
import { quote } from "../../../model/wording.js";
import { inputOf, type Loose, stringOf } from "../../../session/loose.js";
import type { Call, Place, Result, Step } from "../../../session/transcript.js";

/** One line, message or span of a file. */
export interface Entry {
  readonly fields: Loose;
  readonly source: string;
}

/** Something that was not understood. */
export interface Miss {
  readonly type: "miss";
  readonly what: string;
  readonly source: string;
}

export type Reading = Step | Miss;

/** What a call returned, and how it ended. */
export type Ending = Pick<Result, "text" | "outcome" | "isError" | "exitCode" | "refused">;

export function miss(what: string, { source }: Place): Miss {
  return { type: "miss", what, source };
}

export function unknownType(thing: string, type: unknown, place: Place): Miss {
  return miss(stringOf(type) ? `a ${thing} of type ${quote(stringOf(type))}` : `a ${thing} with no type`, place);
}

export function call(id: unknown, name: unknown, input: unknown, place: Place): Call {
  return { type: "call", callId: stringOf(id), name: stringOf(name) || "unnamed", input: inputOf(input), ...place };
}

export function result(id: unknown, ending: Ending, place: Place): Result {
  return defined({ type: "result", callId: stringOf(id), ...ending, ...place });
}
