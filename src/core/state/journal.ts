import { freeze } from "immer";
import type { Transaction } from "../model/events.js";
import { Block } from "../platform/block.js";
import type { Undoing } from "./undo.js";
import { weigh } from "./weight.js";

/** Enough for a thousand small transactions or so. */
const MOST_WEIGHT = 512 << 10;
/** So many are kept in memory whatever they weigh. */
const FEWEST = 3;

type Entry = readonly [undoing: Undoing, weight: number];

/** How to undo the latest transactions, so that the recent past is reached from the present, and not from the start. */
export class Journal {
  /** Those from a snapshot. They come before `#entries`, and are read only to go back that far. */
  #saved?: Block;
  #entries: Entry[] = [];
  #weight = 0;

  constructor(saved?: Block) {
    this.#saved = saved;
  }

  note(undoing: Undoing, { events }: Transaction): void {
    // A redaction changes the past too.
    if (events.some(({ type }) => type === "redacted" || type === "erased")) {
      [this.#saved, this.#entries, this.#weight] = [undefined, [], 0];
      return;
    }
    const weight = weigh(undoing);
    this.#entries.push([undoing, weight]);
    this.#weight += weight;
    if (this.#weight <= 2 * MOST_WEIGHT) return;
    this.#saved = undefined;
    this.#entries = newest(this.#entries, FEWEST);
    this.#weight = this.#entries.reduce((sum, [, each]) => sum + each, 0);
  }

  /** What leads from `present` back to `seq`, latest first, if it reaches that far. */
  between(seq: number, present: number): Undoing[] | undefined {
    const count = present - seq;
    if (count === 0) return [];
    const entries = count <= this.#entries.length ? this.#entries : this.#all();
    if (count > entries.length || entries.at(-1)?.[0].seq !== present) return undefined;
    return entries
      .slice(-count)
      .map(([undoing]) => undoing)
      .reverse();
  }

  pack(): Block {
    return Block.of(JSON.stringify(newest(this.#all(), 0)));
  }

  #all(): Entry[] {
    const saved: Entry[] = this.#saved ? freeze(JSON.parse(this.#saved.text()), true) : [];
    return [...saved, ...this.#entries];
  }
}

function newest(entries: readonly Entry[], fewest: number): Entry[] {
  let from = entries.length;
  for (let weight = 0; from > 0; from--) {
    weight += entries[from - 1][1];
    if (weight > MOST_WEIGHT && entries.length - from >= fewest) break;
  }
  return entries.slice(from);
}
