import type { Overview } from "../../index.js";
import type { Inference, Wording } from "../../model/item.js";
import type { Facts, Moment } from "../read/source.js";

/** A member is a place among the items. Most pins are current and at version 1, and are that number alone. */
export type PackedLink = number | readonly [member: number, version: number, current: boolean, inferred?: Inference];

/** The facts that many items have in common. */
export type Traits = Omit<Facts, "id" | "text">;

export interface Row {
  readonly id: string;
  readonly text: string;
  /** A place in `traits`. */
  readonly traits: number;
  readonly sets?: readonly (readonly PackedLink[])[];
  readonly earlier?: readonly Wording[];
}

/** One position of history. */
export interface Frame {
  readonly overview: Overview;
  /** Places in `rows`, in creation order. */
  readonly rows: readonly number[];
}

/** A ledger as a report holds it. Whatever repeats, between items or between positions, is stored once. */
export interface Packed {
  readonly time: string;
  readonly traits: readonly Traits[];
  readonly rows: readonly Row[];
  /** Newest first, with no gaps, as are the moments. */
  readonly frames: readonly Frame[];
  readonly moments: readonly Moment[];
}
