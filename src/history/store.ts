import { RelianceError } from "../model/errors.js";
import type { Transaction } from "../model/events.js";

/** Part of a history. */
export interface Range {
  readonly after?: number;
  readonly upTo?: number;
  /** Lets the store skip events that do not hold this string. It need not skip them all. */
  readonly mentioning?: string;
}

/** A transaction that has been decided, and that the writer's view already shows. */
export interface Pending {
  readonly transaction: Transaction;
  /** Takes it out of the view. The store calls this before it awaits anything, and when a commit fails. */
  withdraw(): void;
  /** In the same commit, earlier events are rewritten, and the snapshot and the index are dropped. */
  readonly scrub?: Scrub;
}

export interface Scrub {
  readonly mentioning: string;
  edit(transaction: Transaction): Transaction;
}

/** The writer's side of one write. `decide` may be called again after its result was withdrawn. */
export interface Turn {
  /** The position that the writer has reached. */
  position(): number;
  decide(news: readonly Transaction[], nowMs: number): Pending | undefined;
}

export interface Snapshot {
  readonly seq: number;
  readonly bytes: Buffer;
}

/** One version of one item. */
export interface Entry {
  readonly id: string;
  readonly version: number;
}

/** A full-text index. Like a snapshot it is a cache, and takes nothing from before the latest scrub. */
export interface Index {
  position(): Promise<number>;
  /** Does nothing unless the index is still at `after`. */
  add(after: number, upTo: number, entries: Iterable<Entry & { readonly words: readonly string[] }>): Promise<void>;
  /** The best entries that have a word beginning with each of these. */
  find(words: readonly string[], limit: number): Promise<Entry[]>;
}

/** One ledger's history. A store holds no rules. */
export interface Store {
  readonly identity: string;
  readonly index: Index;
  /** Absent where a restart has nothing to open. */
  readonly snapshots?: {
    /** The latest one, if there is one. It throws if that one is damaged. */
    load(): Promise<Snapshot | undefined>;
    /** Where the stored one claims to be, or 0. `load` passes over one that is ahead of history. */
    position(): Promise<number>;
    save(snapshot: Snapshot): Promise<void>;
  };
  read(range: Range): AsyncIterable<Transaction>;
  /** Locks the ledger, hands over what others wrote, and makes what is decided durable. */
  write(turn: Turn): Promise<void>;
  /** Calls `wake` when someone else may have written, until the returned function is called. */
  watch(wake: () => void): () => void;
  close(): Promise<void>;
}

/** The store was cut off, and may come back. A commit that was under way may or may not have happened. */
export class Interrupted extends RelianceError {
  constructor(message: string, options?: ErrorOptions) {
    super("storage", message, options);
  }
}

/** One of the ledgers in a database. */
export interface LedgerListing {
  readonly name: string;
  readonly identity: string;
  /** Where its history ends. */
  readonly seq: number;
}

/** A file or a server, which holds ledgers by name. */
export interface Database {
  list(): Promise<LedgerListing[]>;
  /** The ledger is made if it is new. Closing it closes the database. */
  store(name: string): Promise<Store>;
  /** Gives a new or empty ledger an identity and a whole history, all or nothing. */
  fill(name: string, identity: string, history: AsyncIterable<Transaction>): Promise<void>;
  close(): Promise<void>;
}
