import type { Explanation, Item, Kind, Overview, Status } from "../../index.js";
import type { Pin, Wording } from "../../model/item.js";
import type { Card } from "./cards.js";

export type Facts = Omit<Item, "supports">;

/** A member of a support set. Its pin is broken unless it is `current`. */
export interface Link extends Pin {
  readonly current: boolean;
}

export interface Listing {
  readonly id: string;
  readonly kind: Kind;
  /** How often history has pinned it. */
  readonly pins: number;
}

/** One position of a ledger. The server reads it from the handle, and a report from its own file. */
export interface Source {
  /** Every item, in creation order. */
  readonly listings: readonly Listing[];
  readonly overview: Overview;
  get(id: string): Facts | undefined;
  withStatus(status: Status): readonly Facts[];
  sets(id: string): readonly (readonly Link[])[];
  dependents(id: string, limit: number): readonly string[];
  versions(id: string): readonly Wording[];
  why(id: string): readonly Explanation[];
}

/** One transaction, in brief. */
export interface Moment {
  readonly seq: number;
  readonly time: string;
  readonly actor: string;
  readonly reason?: string;
  /** What it did, with the first few names. */
  readonly deeds: readonly { readonly verb: string; readonly names: readonly string[]; readonly total: number }[];
}

/** A version that has the words of a search. */
export interface Match extends Card {
  readonly outdated: boolean;
}

/** A ledger over time. */
export interface Archive {
  /** The present, unless `seq` is given. */
  at(seq?: number): Promise<Source>;
  /** Newest first. */
  moments(upTo: number, limit: number): Promise<readonly Moment[]>;
  search(words: string, limit: number): Promise<readonly Match[]>;
}
