import type { Status } from "./item.js";

/** What a write did: the difference between the view before it and after it. */
export interface Repair {
  /** The position of history afterwards. */
  readonly seq: number;
  /** What the commands named. */
  readonly changed: readonly { readonly id: string; readonly version: number; readonly status: Status }[];
  /** Became reopened, or was born so. Supports come before their dependents. */
  readonly reopened: readonly string[];
  /** Became uncertain, or was born so. */
  readonly uncertain: readonly string[];
  /** Existed, was not valid, and now is. */
  readonly restored: readonly string[];
  /** Lost a support set, and stands on another. */
  readonly preserved: readonly string[];
  /** Effects that became stale. */
  readonly effects: readonly string[];
  /** Work that it put on the review list: it was done under something that changed, or a new `must` reaches it. */
  readonly review: readonly string[];
}

/**
 * For the inspector: the effects that a repair made no longer stale. The key is `changed`, which copies of a repair
 * share.
 */
export const CLEARED = new WeakMap<Repair["changed"], readonly string[]>();
