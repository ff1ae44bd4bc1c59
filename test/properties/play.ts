import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import { RelianceError } from "../../src/index.js";

/** `toEqual`, which is slow on large values, and so is asked only about those that Node finds different. */
export function expectEqual(actual: unknown, expected: unknown): void {
  if (!isDeepStrictEqual(actual, expected)) expect(actual).toEqual(expected);
}

/** What a call gives: its `Repair`, or the code of its refusal. */
export async function outcomeOf(call) {
  try {
    return { repair: await call() };
  } catch (error) {
    if (error instanceof RelianceError) return { code: error.code };
    throw error;
  }
}

/** Random histories have every kind of actor, so the ledger is opened by the highest. */
export const AS_SYSTEM = { actor: { name: "the system", authority: "system" } } as const;

export function play(ledger, { actor, commands, seen }) {
  // What a test reads in order to check it is not what the history's actor has read.
  return outcomeOf(() => ledger.untracked().as(actor).apply(commands, { seen }));
}

/** All that the view can be asked. */
export function everyRead(ledger) {
  const items = ledger.items();
  const [why, versions] = [items.map(({ id }) => ledger.why(id)), items.map(({ id }) => ledger.versions(id))];
  const { agenda, conflicts, review } = ledger.status();
  return { seq: ledger.seq, items, agenda, conflicts, review, why, versions };
}
