import { type Position, START } from "./position.js";

/** One version of one item. */
export interface IndexEntry {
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
  readonly entries: readonly (IndexEntry & { readonly words: readonly string[] })[];
}

/** A full-text index. One whose mark is not in history counts as empty. */
export interface SearchIndex {
  mark(): Promise<IndexMark>;
  /** Whether it took the batch. It does only if it is still at `after`. */
  add(batch: IndexBatch): Promise<boolean>;
  /** The best entries that have a word beginning with each of these, unless the index has fallen behind `seq`. */
  find(words: readonly string[], limit: number, seq: number): Promise<IndexEntry[] | undefined>;
}

export const UNINDEXED: IndexMark = { ...START, left: 0 };

export const markText = ({ seq, id, left }: IndexMark): string => JSON.stringify({ seq, id, left });

/** Whether the index holds every entry up to a position. */
export const covers = ({ seq, left }: IndexMark, goal: number): boolean => seq > goal || (seq === goal && left === 0);
