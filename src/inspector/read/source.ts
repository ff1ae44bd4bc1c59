import type { Wording } from "../../core/model/item.js";
import type { Command, Item, LedgerView, Overview } from "../../index.js";

export type Facts = Omit<Item, "supports">;

type ItemsQuery = NonNullable<Parameters<LedgerView["items"]>[0]>;

export type ListFilter = Pick<ItemsQuery, "kind" | "status">;

/** One position of a ledger. The server reads it from the handle, and a report from its own file. */
export interface Source extends Pick<LedgerView, "grounds" | "dependents" | "versions" | "why" | "key"> {
  readonly overview: Overview;
  /** How much of each list one answer takes, if not the usual. */
  readonly most?: number;
  get(id: string): Facts | undefined;
  items(page: Omit<ItemsQuery, "scope" | "prefix" | "session">): readonly Facts[];
  count(filter?: ListFilter): number;
  /** The few items that have the most dependents. */
  hubs(): readonly string[];
  /** Whether `complete()` could find more than the overview shows, by looking outside or at the clock. */
  restsOnOutside(): boolean;
  /** Only the present has this. */
  enforcement?(rule: string): Enforcement;
}

/** What a coding agent's hooks make of a rule. */
export interface Enforcement {
  /** What they ask the person about, to follow "before the agent". */
  readonly asks?: string;
  /** The rule was for a session that another has followed. */
  readonly hasEnded?: true;
}

/** One transaction, in brief. */
export interface HistoryLine {
  readonly seq: number;
  readonly time: string;
  readonly actor: string;
  readonly reason?: string;
  /** Such as `revised region; retracted a and b`. */
  readonly did: string;
}

export type ApprovalRequest = Pick<Extract<Command, { op: "allow" }>, "text" | "input">;

/** A ledger over time. */
export interface Archive {
  /** The present, unless `seq` is given. */
  at(seq?: number): Promise<Source>;
  /** Newest first. */
  history(upTo: number, limit: number): Promise<readonly HistoryLine[]>;
  search(words: string, limit: number): Promise<readonly (Wording & { readonly id: string })[]>;
  /** What an effect asked for. A position forgets that once it is approved. */
  request(proposal: string): Promise<ApprovalRequest | undefined>;
}

const HUBS = 8;

/** The ids with the highest counts. A tie goes by id, so that a report and a server agree. */
export function busiest(dependents: Iterable<readonly [id: string, count: number]>): string[] {
  const ranked = [...dependents].filter(([, count]) => count > 1);
  ranked.sort(([a, ofA], [b, ofB]) => ofB - ofA || (a < b ? -1 : 1));
  return ranked.slice(0, HUBS).map(([id]) => id);
}

/** The ids of the members of all of an item's sets. */
export function idsUnder(source: Pick<Source, "grounds">, id: string): string[] {
  return [...new Set(source.grounds(id).flatMap((set) => set.map((member) => member.id)))];
}
