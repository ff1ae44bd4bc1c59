import type { Kind, Ledger, Transaction } from "../../index.js";
import type { Listing } from "../read/source.js";

const BATCH = 2000;

/** Every item's id and kind, kept up from history, because `items()` reads every item in full. */
export class Catalogue {
  /** The position of the latest redaction. What was read before it may hold words that are now gone. */
  redactedAt = 0;
  readonly #ledger: Ledger;
  readonly #entries = new Map<string, { id: string; kind: Kind; pins: number; bornAt: number }>();
  #seq = 0;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Reads what the handle shows now, and returns how far that is. A busy writer may be further by then. */
  async catchUp(): Promise<number> {
    for (const goal = this.#ledger.seq; this.#seq < goal; ) {
      const after = this.#seq;
      const upTo = Math.min(after + BATCH, goal);
      const transactions = await this.#ledger.history(undefined, { after, upTo });
      // Another request may have got there first.
      for (const transaction of transactions) if (transaction.seq > this.#seq) this.#note(transaction);
      this.#seq = Math.max(this.#seq, upTo);
    }
    return this.#seq;
  }

  listings(seq: number): Listing[] {
    return [...this.#entries.values()].filter(({ bornAt }) => bornAt <= seq);
  }

  #note({ seq, events }: Transaction): void {
    for (const event of events) {
      if (event.type === "redacted") this.redactedAt = seq;
      if (!("kind" in event) || this.#entries.has(event.id)) continue;
      this.#entries.set(event.id, { id: event.id, kind: event.kind, pins: 0, bornAt: seq });
    }
    for (const event of events) {
      for (const { id } of ("supports" in event && event.supports?.flat()) || []) {
        const member = this.#entries.get(id);
        if (member) member.pins++;
      }
    }
  }
}
