import type { LedgerEvent, Transaction } from "../model/events.js";
import type { Block, PackedView } from "../platform/block.js";
import type { Position } from "./position.js";
import type { SearchIndex } from "./search-index.js";

/** Part of a history. */
export interface HistoryRange {
  readonly after?: number;
  readonly upTo?: number;
  /** Lets the store skip events that do not hold this string. It need not skip them all. */
  readonly mentioning?: string;
  /** What the reader has already. A history that lacks it, or loses what is read meanwhile, throws `Replaced`. */
  readonly known?: Position;
  /** Skips damaged and missing transactions, which are otherwise refused, and is told of the damaged ones. */
  readonly onDamage?: (seq: number) => void;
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
  /** Each row that holds any of these strings is edited, once. One that ends with a slash also stands for all that begin with it. */
  readonly mentioning: readonly string[];
  edit(transaction: Transaction): readonly LedgerEvent[];
}

/** The writer's side of one write. `decide` may be called again after its result was withdrawn. */
export interface WriteTurn {
  /** What the writer has reached. A history that lacks it throws `Replaced`, and nothing is decided. */
  position(): Position;
  /** Takes in what others wrote after that. */
  take(news: Iterable<Transaction>): void;
  decide(nowMs: number): Pending | undefined;
}

/** A writer that wants to hear of others' writes. */
export interface Watcher {
  position(): Position;
  /** History may have moved on from that position. */
  wake(): void;
}

/** A view, and the transaction that it follows. */
export interface Snapshot extends Position, PackedView {}

export interface Snapshots {
  /** The latest one, if there is one, whether or not history still has what it follows. It throws if it is damaged. */
  load(onDemand?: boolean): Promise<Snapshot | undefined>;
  save(snapshot: Snapshot): Promise<void>;
  /** May move blocks out of memory, where the store can read them back without awaiting. */
  setAside?(blocks: readonly Block[]): void;
}

/** One ledger's history, and its caches. Those take nothing from another history, or from before the latest scrub. */
export interface History {
  readonly identity: string;
  readonly index: SearchIndex;
  /** Absent where a restart has nothing to open. */
  readonly snapshots?: Snapshots;
  has(position: Position): Promise<boolean>;
  read(range: HistoryRange): AsyncIterable<Transaction>;
}

/** A history that can be added to. A store holds no rules. */
export interface Store extends History {
  /** Locks the ledger, hands over what others wrote, and makes what is decided durable. */
  write(turn: WriteTurn): Promise<void>;
  /** Until the returned function is called. */
  watch(watcher: Watcher): () => void;
  close(): Promise<void>;
}

/** One of the ledgers in a database. */
export interface LedgerListing {
  readonly name: string;
  readonly identity: string;
  /** Where its history ends. */
  readonly seq: number;
}

/** A `Pool` from the `pg` package. It is described here so that our types do not need `@types/pg`. */
export interface Pool {
  readonly idleCount: number;
  connect(): Promise<unknown>;
}

/** A file or a server, which holds ledgers by name. */
export interface Database {
  /** All the ledgers, or the oldest so many. */
  list(most?: number): Promise<LedgerListing[]>;
  has(name: string): Promise<boolean>;
  /** The ledger is made if it is new, but one that was deleted only `anew`. Closing it closes the database. */
  store(name: string, anew?: boolean): Promise<Store>;
  /** Gives a new or empty ledger an identity and a whole history, all or nothing. */
  fill(name: string, identity: string, history: AsyncIterable<Transaction>): Promise<void>;
  /** Removes a ledger with its caches, and says what it was, if it was there. */
  remove(name: string): Promise<LedgerListing | undefined>;
  close(): Promise<void>;
}
