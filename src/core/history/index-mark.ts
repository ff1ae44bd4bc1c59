import { START } from "./position.js";
import type { IndexMark } from "./store.js";

export const UNINDEXED: IndexMark = { ...START, left: 0 };

export function markText({ seq, id, left }: IndexMark): string {
  return JSON.stringify({ seq, id, left });
}

/** The stored mark, unless a release that keeps only the number `indexed` has built or dropped the index since. */
export function markIn(text: string | null | undefined, indexed: number): IndexMark | undefined {
  const mark: IndexMark | undefined = text ? JSON.parse(text) : undefined;
  return mark?.seq === indexed ? mark : undefined;
}

/** Whether the index holds every entry up to a position. */
export function covers({ seq, left }: IndexMark, goal: number): boolean {
  return seq > goal || (seq === goal && left === 0);
}
