import { RelianceError } from "../model/errors.js";
import type { LedgerEvent, Transaction } from "../model/events.js";
import type { Block, PackedView } from "../platform/block.js";
import type { Position } from "./position.js";

/** Part of a history. */
export interface Range {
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
  edit(event: LedgerEvent, seq: number): LedgerEvent;
}

/** The writer's side of one write. `decide` may be called again after its result was withdrawn. */
export interface Turn {
  /** What the writer has reached. A history that lacks it throws `Replaced`, and nothing is decided. */
  position(): Position;
  decide(news: readonly Transaction[], nowMs: number): Pending | undefined;
}

/** A view, and the transaction that it follows. */
export interface Snapshot extends Position, PackedView {}

export interface Snapshots {
  /** The latest one, if there is one, whether or not history still has what it follows. It throws if it is damaged. */
  load(): Promise<Snapshot | undefined>;
  save(snapshot: Snapshot): Promise<void>;
  /** May move blocks out of memory, where the store can read them back without awaiting. */
  setAside?(blocks: readonly Block[]): void;
}

/** One version of one item. */
export interface Entry {
  readonly id: string;
  readonly version: number;
}

/** How far an index has come: into this transaction, of whose entries it lacks the last `left`. */
export interface IndexMark extends Position {
  readonly left: number;
}

export interface IndexBatch {
  readonly after: IndexMark;
  readonly upTo: IndexMark;
  /** Where the view was that the words come from. */
  readonly source: Position;
  readonly entries: readonly (Entry & { readonly words: readonly string[] })[];
}

/** A full-text index. One whose mark is not in history counts as empty. */
export interface Index {
  mark(): Promise<IndexMark>;
  /** Whether it took the batch. It does only if it is still at `after`. */
  add(batch: IndexBatch): Promise<boolean>;
  /** The best entries that have a word beginning with each of these, unless the index has fallen behind `seq`. */
  find(words: readonly string[], limit: number, seq: number): Promise<Entry[] | undefined>;
}

/** One ledger's history, and its caches. Those take nothing from another history, or from before the latest scrub. */
export interface History {
  readonly identity: string;
  readonly index: Index;
  /** Absent where a restart has nothing to open. */
  readonly snapshots?: Snapshots;
  has(position: Position): Promise<boolean>;
  read(range: Range): AsyncIterable<Transaction>;
}

/** A history that can be added to. A store holds no rules. */
export interface Store extends History {
  /** Locks the ledger, hands over what others wrote, and makes what is decided durable. */
  write(turn: Turn): Promise<void>;
  /** Calls `wake` when history may have moved on from `position`, until the returned function is called. */
  watch(wake: () => void, position: () => Position): () => void;
  close(): Promise<void>;
}

/** The store was cut off, and may come back. A commit that was under way may or may not have happened. */
export class Interrupted extends RelianceError {
  /** How long it had been gone when that was noticed. */
  readonly silentMs: number;

  constructor(message: string, options?: ErrorOptions & { silentMs?: number }) {
    super("storage", message, options);
    this.silentMs = options?.silentMs ?? 0;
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
