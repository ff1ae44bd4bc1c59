import { withRoom } from "../engine/arrays.js";
import { subjectOf, type Transaction } from "../model/events.js";
import { quickHash } from "../model/quick-hash.js";

const CHAINS = 4096;

/**
 * The positions at which events named each item, step, proposal or budget. It goes by a hash of the name, so it may
 * give too many. `recorded` is left out, since it is most of a large history and an item's first version tells of it.
 */
export class Mentions {
  /** Mentions count from 1, and are chained by the low bits of their hashes: here is each chain's latest. */
  latest = new Int32Array(CHAINS);
  count = 0;
  hashes = new Int32Array(0);
  seqs = new Float64Array(0);
  earlier = new Int32Array(0);

  note({ seq, events }: Transaction): void {
    for (const event of events) {
      if (event.type === "recorded") continue;
      const hash = quickHash(subjectOf(event));
      const latest = this.latest[hash & (CHAINS - 1)];
      if (this.hashes[latest] === hash && this.seqs[latest] === seq) continue;
      const mention = ++this.count;
      this.hashes = withRoom(this.hashes, mention + 1);
      this.seqs = withRoom(this.seqs, mention + 1);
      this.earlier = withRoom(this.earlier, mention + 1);
      this.hashes[mention] = hash;
      this.seqs[mention] = seq;
      this.earlier[mention] = latest;
      this.latest[hash & (CHAINS - 1)] = mention;
    }
  }

  /** The latest first. */
  *of(name: string): Generator<number> {
    const hash = quickHash(name);
    for (let at = this.latest[hash & (CHAINS - 1)]; at > 0; at = this.earlier[at]) {
      if (this.hashes[at] === hash) yield this.seqs[at];
    }
  }
}
