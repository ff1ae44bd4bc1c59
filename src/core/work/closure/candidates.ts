import { isObject } from "./values.js";

/** Stands for a value that only running the code would tell. */
export const UNKNOWN = Symbol("unknown");

/** Each value that an expression may have, worked out on demand. A loop's variable has one for each element. */
export type Candidates = () => readonly unknown[];

export const unknown: Candidates = () => [UNKNOWN];

const MOST_CANDIDATES = 100_000;

/** An object as the code writes it. One field that is unknown leaves the others known. */
export class ObjectLiteral extends Map<unknown, Candidates> {}

/** Whether all of a value is known. The depth is that of a literal in the code. */
export function isKnown(value: unknown): boolean {
  return value instanceof ObjectLiteral
    ? [...value.values()].every((field) => field().every(isKnown))
    : value !== UNKNOWN;
}

export function elementsOf(lists: Candidates): Candidates {
  return () => lists().flatMap((list) => (Array.isArray(list) || list instanceof Set ? [...list] : UNKNOWN));
}

/** All that `work` gives, for each way of choosing one candidate from each. */
export function forEachChoice(all: readonly Candidates[], work: (...chosen: never[]) => readonly unknown[]): unknown[] {
  let choices: unknown[][] = [[]];
  for (const values of all.map((each) => each())) {
    if (choices.length * values.length > MOST_CANDIDATES) return [UNKNOWN];
    choices = choices.flatMap((chosen) => values.map((value) => [...chosen, value]));
  }
  return choices.flatMap((chosen) => {
    try {
      return chosen.includes(UNKNOWN) ? UNKNOWN : work(...(chosen as never[]));
    } catch {
      // The step would throw too.
      return UNKNOWN;
    }
  });
}

const isTextLike = (value: unknown): boolean => !isObject(value) || value instanceof URL || value instanceof RegExp;

/** The same for a function of texts. It is given no object of the user's, since making a text of one runs their code. */
export function applied(all: readonly Candidates[], work: (...texts: never[]) => unknown): unknown[] {
  return forEachChoice(all, (...chosen) => [chosen.every(isTextLike) ? work(...chosen) : UNKNOWN]);
}
