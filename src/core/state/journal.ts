import { isRedaction, type Transaction } from "../model/events.js";
import { Block } from "../platform/block.js";
import type { Inverse } from "./undo.js";
import { weigh } from "./weight.js";

/** Enough for a thousand small transactions or so. */
const MOST_WEIGHT = 512 << 10;
/** This many transactions are kept in memory, whatever they weigh. */
const FEWEST = 3;

type Weighed = readonly [inverse: Inverse, weight: number];

/** How to undo the latest transactions, so that the recent past is reached from the present, and not from the start. */
export class Journal {
  /** Those from a snapshot. They come before `#entries`, and are read only to go back that far. */
  #saved?: Block;
  #entries: Weighed[] = [];
  #weight = 0;

  constructor(saved?: Block) {
    this.#saved = saved;
  }

  note(inverse: Inverse, { events }: Transaction): void {
    // A redaction changes the past too.
    if (events.some(isRedaction)) {
      [this.#saved, this.#entries, this.#weight] = [undefined, [], 0];
      return;
    }
    const weight = weigh(inverse);
    this.#entries.push([inverse, weight]);
    this.#weight += weight;
    if (this.#weight <= 2 * MOST_WEIGHT) return;
    this.#saved = undefined;
    this.#entries = newest(this.#entries, FEWEST);
    this.#weight = this.#entries.reduce((sum, [, each]) => sum + each, 0);
  }

  /** What leads from `present` back to `seq`, latest first, if it reaches that far. */
  between(seq: number, present: number): Inverse[] | undefined {
    const count = present - seq;
    if (count === 0) return [];
    const entries = count <= this.#entries.length ? this.#entries : this.#all();
    if (count > entries.length || entries.at(-1)?.[0].seq !== present) return undefined;
    return entries
      .slice(-count)
      .map(([inverse]) => inverse)
      .reverse();
  }

  pack(): Block {
    return Block.of(JSON.stringify(newest(this.#all(), 0)));
  }

  #all(): Weighed[] {
    const saved: Weighed[] = this.#saved ? JSON.parse(this.#saved.text()) : [];
    return [...saved, ...this.#entries];
  }
}

function newest(entries: readonly Weighed[], fewest: number): Weighed[] {
  let from = entries.length;
  for (let weight = 0; from > 0; from--) {
    weight += entries[from - 1][1];
    if (weight > MOST_WEIGHT && entries.length - from >= fewest) break;
  }
  return entries.slice(from);
}
