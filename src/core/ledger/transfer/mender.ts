import { randomUUID } from "node:crypto";
import { problemOf } from "../../history/faults.js";
import type { History } from "../../history/store.js";
import { refuse } from "../../model/errors.js";
import { FORMAT, type LedgerEvent, type Transaction } from "../../model/events.js";
import { follow } from "../../rules/evolve/evolve.js";
import { View } from "../../state/view.js";
import { checkFit, remainsOf } from "./remains.js";

/** Transactions from `seq` to `upTo` that a salvage left out. */
export interface Omission {
  readonly seq: number;
  readonly upTo: number;
  /** Not there at all, there but failing its checksum, or whole but resting on something that is lost. */
  readonly cause: "missing" | "unreadable" | "misfit";
  /** For a misfit: why, and all that it said. */
  readonly reason?: string;
  readonly transaction?: Transaction;
}

/** What `salvageLedger` found. */
export interface Salvage {
  /** Where the history ends. Each transaction that is kept has the position that it had. */
  readonly seq: number;
  /** How many transactions are kept. */
  readonly kept: number;
  readonly leftOut: readonly Omission[];
  /** The items that a misfit named, effects aside. Each is disputed, until someone has looked and confirmed it. */
  readonly disputed: readonly string[];
  /** The effects that are on record without their grounds. One that is done is stale, until it is reaffirmed. */
  readonly groundless: readonly string[];
}

/** Each missing position takes a transaction, and a wider gap is more likely a damaged number. */
const WIDEST_GAP = 10_000_000;

/** Makes a history that replays out of one that does not. A stand-in takes the place of each transaction left out. */
export class Mender {
  readonly #source: History;
  readonly #view: View;
  readonly #leftOut: Omission[] = [];
  readonly #disputed = new Set<string>();
  readonly #groundless: string[] = [];
  /** The positions that the store has passed over, and that are not dealt with yet. */
  readonly #unreadable = new Set<number>();
  #kept = 0;
  #time = new Date(0).toISOString();

  constructor(source: History) {
    this.#source = source;
    this.#view = new View(source.identity);
  }

  async *history(): AsyncGenerator<Transaction> {
    let lastDamaged = 0;
    const onDamage = (seq: number): void => {
      this.#unreadable.add(seq);
      lastDamaged = seq;
    };
    for await (const transaction of this.#source.read({ onDamage })) {
      this.#time = transaction.time;
      yield* this.#bridge(transaction.seq - 1);
      yield this.#take(transaction);
    }
    yield* this.#bridge(lastDamaged);
  }

  report(): Salvage {
    return {
      seq: this.#view.seq,
      kept: this.#kept,
      leftOut: this.#leftOut,
      disputed: [...this.#disputed],
      groundless: this.#groundless,
    };
  }

  *#bridge(upTo: number): Generator<Transaction> {
    if (upTo - this.#view.seq > WIDEST_GAP) {
      refuse(
        "limit",
        `History leaps from seq ${this.#view.seq} to ${upTo}, and salvage bridges ${WIDEST_GAP} at most.`,
      );
    }
    for (let seq = this.#view.seq + 1; seq <= upTo; seq++) {
      const cause = this.#unreadable.delete(seq) ? "unreadable" : "missing";
      const last = this.#leftOut.at(-1);
      if (last?.cause === cause && last.upTo === seq - 1) this.#leftOut.splice(-1, 1, { ...last, upTo: seq });
      else this.#leftOut.push({ seq, upTo: seq, cause });
      yield this.#standIn(cause, []);
    }
  }

  #take(transaction: Transaction): Transaction {
    const { seq } = transaction;
    const isAfterDamage = this.#leftOut.length > 0;
    try {
      if (isAfterDamage) checkFit(this.#view, transaction);
      follow(this.#view, transaction);
    } catch (error) {
      this.#leftOut.push({ seq, upTo: seq, cause: "misfit", reason: problemOf(error), transaction });
      const remains = remainsOf(this.#view, transaction);
      for (const event of remains) {
        if (event.type === "disputed") this.#disputed.add(event.id);
        if (event.type === "recorded" && event.kind === "effect") this.#groundless.push(event.id);
      }
      return this.#standIn("misfit", remains);
    }
    this.#kept++;
    // An id vouches for all that came before it, and that is no longer the same.
    return isAfterDamage ? { ...transaction, id: randomUUID() } : transaction;
  }

  #standIn(cause: Omission["cause"], remains: readonly LedgerEvent[]): Transaction {
    const seq = this.#view.seq + 1;
    const transaction: Transaction = {
      ...{ format: FORMAT, seq, id: randomUUID(), actor: { name: "salvage", authority: "user" }, time: this.#time },
      events: [{ type: "bookmarked", name: "salvage", value: { seq, cause } }, ...remains],
    };
    follow(this.#view, transaction);
    return transaction;
  }
}
