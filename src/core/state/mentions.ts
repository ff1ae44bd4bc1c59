import { withRoom } from "../engine/arrays.js";
import { subjectOf, type Transaction } from "../model/events.js";
import { hashOf } from "./ids.js";

/**
 * The positions at which events named each item, step, proposal or budget. It goes by a hash of the name, so it may
 * give too many. `recorded` is left out, since it is most of a large history and an item's first version tells of it.
 */
export class Mentions {
  /** Open addressing, two numbers to a slot: a hash, and its latest mention. Mentions count from 1. */
  table = new Int32Array(32);
  hashCount = 0;
  count = 0;
  seqs = new Float64Array(0);
  earlier = new Int32Array(0);

  note({ seq, events }: Transaction): void {
    for (const event of events) if (event.type !== "recorded") this.#add(hashOf(subjectOf(event)), seq);
  }

  /** The latest first. */
  *of(name: string): Generator<number> {
    for (let at = this.table[this.#slot(hashOf(name)) + 1]; at > 0; at = this.earlier[at]) yield this.seqs[at];
  }

  #add(hash: number, seq: number): void {
    if (this.hashCount * 3 >= this.table.length) this.#grow();
    const slot = this.#slot(hash);
    const latest = this.table[slot + 1];
    if (latest === 0) this.hashCount++;
    else if (this.seqs[latest] === seq) return;
    const mention = ++this.count;
    this.seqs = withRoom(this.seqs, mention + 1);
    this.earlier = withRoom(this.earlier, mention + 1);
    this.seqs[mention] = seq;
    this.earlier[mention] = latest;
    this.table[slot] = hash;
    this.table[slot + 1] = mention;
  }

  #grow(): void {
    const old = this.table;
    this.table = new Int32Array(old.length * 2);
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] === 0) continue;
      const slot = this.#slot(old[at]);
      this.table[slot] = old[at];
      this.table[slot + 1] = old[at + 1];
    }
  }

  #slot(hash: number): number {
    const { table } = this;
    const mask = table.length - 1;
    let slot = (hash << 1) & mask;
    while (table[slot + 1] !== 0 && table[slot] !== hash) slot = (slot + 2) & mask;
    return slot;
  }
}
