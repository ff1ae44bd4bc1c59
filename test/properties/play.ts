import { RelianceError } from "../../src/index.js";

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
  return {
    seq: ledger.seq,
    items,
    agenda: ledger.agenda(),
    conflicts: ledger.status().conflicts,
    review: ledger.status().review,
    why,
    versions,
  };
}
