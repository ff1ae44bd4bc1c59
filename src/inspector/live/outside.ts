// `complete()` looks outside before it answers, and may write what it finds. So the page does that only when asked.
import { hasCheckouts } from "../../core/model/checkouts.js";
import { hasCode } from "../../core/model/errors.js";
import { isWithdrawn } from "../../core/model/item.js";
import type { Item, Ledger, LedgerView } from "../../index.js";
import type { Source } from "../read/source.js";

export const isLookedAt = ({ probe, expiresAt, status }: Item): boolean =>
  (probe !== undefined || expiresAt !== undefined) && !isWithdrawn(status);

/** Tells whether a view has probes, expiry or a coding agent's files. After the first time, it reads only what changed. */
export function outsideFinder(view: LedgerView): Source["restsOnOutside"] {
  const watched = new Set<string>();
  let seq = 0;
  return () => {
    if (hasCheckouts(view)) return true;
    for (const { id } of view.changesSince(seq)) {
      if (isLookedAt(view.get(id) as Item)) watched.add(id);
      else watched.delete(id);
    }
    seq = view.seq;
    return watched.size > 0;
  };
}

/** What `complete()` says, and of which position and moment. */
export async function checkComplete(ledger: Ledger): Promise<{ seq: number; time: string; refusal?: string }> {
  const time = new Date().toISOString();
  try {
    return { seq: (await ledger.complete()).seq, time };
  } catch (error) {
    if (!hasCode(error, "incomplete")) throw error;
    return { seq: ledger.seq, time, refusal: error.problem };
  }
}
