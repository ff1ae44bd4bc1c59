import { defined } from "../core/model/json.js";
import type { Item, Ledger, Repair } from "../index.js";

/** An effect that a rewind could not take back. */
export interface Outside extends Pick<Item, "id" | "phase" | "reversibleUntil"> {
  /** What it rested on no longer holds. */
  readonly stale: boolean;
  /** It is done, and no `reversibleUntil` has passed. Whether there is a way to undo it is not known here. */
  readonly undoable: boolean;
}

/** The effects that happened or may have since a position, and those that a rewind to it makes stale. Those come first. */
export function leftOutside(ledger: Ledger, seq: number, repair: Repair): Outside[] {
  const newlyStale = new Set(repair.effects);
  const since = ledger.changesSince(seq).flatMap(({ id, kind }) => (kind === "effect" ? id : []));
  return [...new Set([...newlyStale, ...since])].flatMap((id) => {
    const { phase, stale, reversibleUntil } = ledger.get(id) as Item;
    if (phase === "failed" || phase === "compensated") return [];
    const undoable = phase === "done" && !(reversibleUntil && Date.parse(reversibleUntil) <= Date.now());
    return defined({ id, phase, stale: newlyStale.has(id) || stale === true, undoable, reversibleUntil });
  });
}
