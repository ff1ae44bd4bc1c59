import { Replaced } from "../history/faults.js";
import type { Position } from "../history/position.js";
import type { History } from "../history/store.js";
import { messageOf } from "../model/errors.js";
import { toSnapshot } from "../state/snapshot.js";
import type { View } from "../state/view.js";

/** How many events a closing ledger may leave for the next opening to replay, before it saves a snapshot instead. */
export function closingThreshold(items: number): number {
  return Math.max(200, Math.floor(items / 512));
}

const warned = new WeakSet<View>();

/** Takes content out of memory, as far as the store can. For the time between transactions. */
export function tidy(view: View, { snapshots }: History): void {
  if (!snapshots) return;
  const { records } = view;
  try {
    records.packExcess();
    const blocks = records.fresh.splice(0);
    if (blocks.length > 0) snapshots.setAside?.(blocks);
  } catch (error) {
    if (!warned.has(view)) process.emitWarning(`A ledger keeps its content in memory for now: ${messageOf(error)}`);
    warned.add(view);
  }
}

/** Takes a snapshot before it first awaits, and saves it. History is whole without one, so a failure is only a warning. */
export async function saveSnapshot(view: View, position: Position, { snapshots }: History): Promise<void> {
  if (!snapshots || view.records.damage) return;
  try {
    const packed = toSnapshot(view);
    view.records.fresh.length = 0;
    await snapshots.save({ ...position, ...packed });
  } catch (error) {
    warnOfUnsaved(error);
  }
}

function warnOfUnsaved(error: unknown): void {
  // The handle's own calls report that, and the ledger that the store has now is none the slower.
  if (error instanceof Replaced) return;
  process.emitWarning(`A ledger's snapshot was not saved, so it will open more slowly: ${messageOf(error)}`);
}

/** Says when a view is worth a snapshot, and saves it while the writer goes on. */
export class Saver {
  readonly #view: View;
  readonly #history: History;
  /** Since the last snapshot. */
  #events: number;
  #writtenBefore = 0;
  #saving?: Promise<void>;

  constructor(view: View, history: History, replayed: number) {
    this.#view = view;
    this.#history = history;
    this.#events = replayed;
  }

  note(events: number): void {
    this.#events += events;
    tidy(this.#view, this.#history);
  }

  /** Whether to call `advance`, as asked after each write. */
  isDue(): boolean {
    const { size, records } = this.#view;
    const isDue = !this.#saving && this.#exceeds(Math.max(30_000, size / 2), (64 << 20) + 400 * size);
    if (!isDue) records.packSome(false);
    return isDue;
  }

  /** Packs some of what has changed. Once nothing is left, it takes the snapshot. */
  advance(position: Position): void {
    try {
      if (this.isDue() && this.#view.records.packSome(true)) this.#save(position);
    } catch (error) {
      this.#events = 0;
      warnOfUnsaved(error);
    }
  }

  /** Waits for a snapshot that is under way. Given a position, it saves another if that spares the next opening much. */
  async finish(position?: Position): Promise<void> {
    if (this.#saving) await this.#saving;
    const { size } = this.#view;
    if (position && this.#exceeds(closingThreshold(size), (1 << 20) + 20 * size)) this.#save(position);
    await this.#saving;
  }

  #exceeds(events: number, weight: number): boolean {
    if (!this.#history.snapshots || this.#events <= 0) return false;
    return this.#events > events || this.#view.records.written - this.#writtenBefore > weight;
  }

  #save(position: Position): void {
    this.#events = 0;
    this.#writtenBefore = this.#view.records.written;
    this.#saving = saveSnapshot(this.#view, position, this.#history).then(() => {
      this.#saving = undefined;
    });
  }
}
