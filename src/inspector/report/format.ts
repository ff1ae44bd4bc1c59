import type { Wording } from "../../core/model/item.js";
import type { Cause } from "../../core/reads/explain.js";
import type { Overview } from "../../index.js";
import type { ApprovalRequest, Enforcement, Facts, HistoryLine } from "../read/source.js";

/** A member is a place among the items. Most hold, at version 1, and are that number alone. */
export type PackedCause = number | readonly [member: number, rest: Omit<Cause, "id">];

/** The facts that many items have in common. */
export type Traits = Omit<Facts, "id" | "text" | "title">;

export interface PackedItem {
  readonly id: string;
  readonly text: string;
  /** Absent if it is the text. */
  readonly title?: string;
  /** A place in `traits`. */
  readonly traits: number;
  readonly sets?: readonly (readonly PackedCause[])[];
  /** The places of the items in `sets` that are no members, and that only a selection objects to. */
  readonly strangers?: readonly number[];
  readonly earlier?: readonly Wording[];
}

/** One position of history. */
export interface PackedPosition {
  readonly overview: Overview;
  readonly restsOnOutside: boolean;
  /** Places in `rows`, in creation order. */
  readonly rows: readonly number[];
  /** Those of the effects that have no outcome. */
  readonly keys: readonly (readonly [id: string, key: string])[];
}

/** A ledger as a report holds it. Whatever repeats, between items or between positions, is stored once. */
export interface Packed {
  readonly time: string;
  readonly traits: readonly Traits[];
  readonly rows: readonly PackedItem[];
  /** Newest first, with no gaps, as is the history. */
  readonly positions: readonly PackedPosition[];
  readonly history: readonly HistoryLine[];
  readonly enforcements: readonly (readonly [rule: string, Enforcement])[];
  /** Those that some position has as approved. */
  readonly requests: readonly (readonly [proposal: string, ApprovalRequest | undefined])[];
}
