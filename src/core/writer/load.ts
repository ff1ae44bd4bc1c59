import { damaged, Interrupted, problemOf } from "../history/faults.js";
import { type Position, positionOf, START } from "../history/position.js";
import type { History } from "../history/store.js";
import { hasCode } from "../model/errors.js";
import type { Transaction } from "../model/events.js";
import { replay } from "../rules/evolve/evolve.js";
import { fromSnapshot } from "../state/snapshot.js";
import { View } from "../state/view.js";
import { tidy } from "./saver.js";

/** A view, and the transaction that it follows. */
export interface Loaded {
  readonly view: View;
  position: Position;
  /** How many events it took beyond the snapshot. */
  replayed: number;
}

/** An event that passed its checksum and still does not fit the ones before it. */
export function asDamage(view: View, error: unknown): unknown {
  return hasCode(error, "storage") ? error : damaged(view.seq + 1, problemOf(error), error);
}

export function emptyView({ identity }: Pick<History, "identity">): Loaded {
  return { view: new View(identity), position: START, replayed: 0 };
}

export function rethrowInterruption(error: unknown): undefined {
  if (error instanceof Interrupted) throw error;
}

/** A snapshot is only a cache: whatever is wrong with one costs a replay. */
async function savedView(
  history: History,
  upTo = Number.POSITIVE_INFINITY,
  onDemand?: boolean,
): Promise<Loaded | undefined> {
  const snapshot = await history.snapshots?.load(onDemand).catch(rethrowInterruption);
  if (!snapshot || snapshot.seq > upTo || !(await history.has(snapshot))) return undefined;
  const view = fromSnapshot(history.identity, snapshot);
  return view && { view, position: positionOf(snapshot), replayed: 0 };
}

/** Replays up to a position, or to the end of history. Nobody may read the view meanwhile. */
export async function advance(loaded: Loaded, history: History, upTo?: number): Promise<Loaded> {
  const { view, position } = loaded;
  async function* tail(): AsyncGenerator<Transaction> {
    for await (const transaction of history.read({ after: position.seq, upTo, known: position })) {
      loaded.replayed += transaction.events.length;
      loaded.position = positionOf(transaction);
      yield transaction;
      tidy(view, history);
    }
  }
  await replay(view, tail()).catch((error) => Promise.reject(asDamage(view, error)));
  return loaded;
}

/** The view at a position, or at the end of history. */
export async function load(history: History, upTo?: number, onDemand?: boolean): Promise<Loaded> {
  const saved = await savedView(history, upTo, onDemand);
  try {
    if (saved) return await advance(saved, history, upTo);
  } catch (error) {
    if (!saved?.view.records.damage) throw error;
  }
  return advance(emptyView(history), history, upTo);
}
