import { damaged, reasonOf } from "../history/faults.js";
import type { Store } from "../history/store.js";
import { hasCode } from "../model/errors.js";
import type { Transaction } from "../model/events.js";
import { replay } from "../rules/evolve/evolve.js";
import { fromSnapshot } from "../state/snapshot.js";
import { View } from "../state/view.js";

/** An event that passed its checksum and still does not fit the ones before it. */
export function asDamage(view: View, error: unknown): unknown {
  return hasCode(error, "storage") ? error : damaged(view.seq + 1, reasonOf(error), { cause: error });
}

/** A snapshot is only a cache: whatever is wrong with one costs a replay. */
async function snapshotOf(store: Store): Promise<View | undefined> {
  const snapshot = await store.snapshots?.load().catch(() => undefined);
  return snapshot && fromSnapshot(store.identity, snapshot.bytes);
}

/** Replays up to a position, or to the end of history, and counts the events. Nobody may read the view meanwhile. */
export async function advance(view: View, store: Store, upTo?: number): Promise<number> {
  let replayed = 0;
  async function* tail(): AsyncGenerator<Transaction> {
    for await (const transaction of store.read({ after: view.seq, upTo })) {
      replayed += transaction.events.length;
      yield transaction;
    }
  }
  await replay(view, tail()).catch((error) => Promise.reject(asDamage(view, error)));
  return replayed;
}

/** The view at a position, or at the end of history, and how many events it took beyond the snapshot. */
export async function load(store: Store, upTo?: number): Promise<{ view: View; replayed: number }> {
  const saved = await snapshotOf(store);
  const view = saved && saved.seq <= (upTo ?? saved.seq) ? saved : new View(store.identity);
  return { view, replayed: await advance(view, store, upTo) };
}

/** How many events a closing ledger may leave for the next opening to replay, before it saves a snapshot instead. */
export function closingThreshold(items: number): number {
  return Math.max(200, Math.floor(items / 512));
}
