import type { Authority } from "../model/authority.js";
import type { EventOf } from "../model/events.js";
import type { Provenance } from "../model/item.js";
import type { Json } from "../model/json.js";
import type { ProbeNotes } from "../model/probe.js";
import type { Ticket } from "../model/slice.js";

/** An open proposal. Bare ids in it pin what its author could have `seen`. */
export interface ProposalRecord extends Pick<EventOf<"proposed">, "commands" | "seen" | "needs" | "held"> {
  readonly provenance: Provenance;
}

/** An effect's request for approval, until it is overtaken or the effect is done. */
export interface Approval {
  /** See `approvalKey`. */
  readonly key: string;
  readonly proposal: string;
  readonly effect: string;
  readonly digest: string;
  readonly askedAt: number;
  readonly answer?: "approved" | "declined";
}

export interface Lease extends Pick<EventOf<"leased">, "fence" | "untilMs" | "step"> {
  readonly holder: string;
  readonly authority: Authority;
  readonly sinceMs: number;
  readonly renewedMs: number;
}

/** `scope` is that of a step that is no item yet. */
interface FailureRecord extends Pick<EventOf<"finished">, "answers" | "blocking" | "scope"> {
  readonly error: string;
  readonly time: string;
  readonly attempts: number;
}

const table = <Row>() => new Map<string, Readonly<Row>>();

/** What the view keeps beside its items, each by name. Only a draft's `setRow` changes them. */
export class Tables {
  readonly proposals = table<ProposalRecord>();
  /** Proposals that were approved or declined, so that making one again does nothing. */
  readonly closedProposals = table<true>();
  /** The open proposals that name an item. */
  readonly proposalsByItem = table<string[]>();
  /** Spending is counted before a cap is set, too. */
  readonly budgets = table<{ spent: number; limit?: number; authority?: Authority; cappedAt?: number }>();
  /** By proposal. */
  readonly approvals = table<Approval>();
  /** The proposal in `approvals` that has this `key`. */
  readonly approvalsByEffect = table<string>();
  readonly leases = table<Lease>();
  readonly failures = table<FailureRecord>();
  /** The steps that one name has made run again and again. */
  readonly restless = table<true>();
  /** The steps that a running step has told other workers that it awaits. */
  readonly waits = table<{ fence: number; on: readonly string[] }>();
  /** For each item, the position as of which the work under it was last reviewed. */
  readonly reviews = table<{ seq: number }>();
  /** By `triageKey`: as of which position, and up to which item, a session's work has been looked at under an item. */
  readonly triages = table<{ seq: number; upTo?: string }>();
  /** Rules that list work which never knew them. A formal one has the position and the number of items when it came. */
  readonly newRules = table<{ seq?: number; size?: number }>();
  /** By item, the last `checked` event, and the position of that event. */
  readonly checks = table<Pick<EventOf<"checked">, "seq" | "behind"> & { at: number }>();
  /** The latest slice accepted from each sender. */
  readonly slices = table<{ seq: number; ticket: Ticket; acceptedAt: number }>();
  /** How far each delegate's history has been merged. */
  readonly merges = table<{ seq: number }>();
  /** By item. */
  readonly probes = table<ProbeNotes>();
  readonly bookmarks = table<{ value: Json }>();
  /** By item, the versions that rewinds gave up, each with the position and the reason of its rewind. */
  readonly givenUp = table<{ version: number; seq: number; reason?: string }[]>();
}

/** Whether a proposal has this name, open or closed. Making it again then does nothing. */
export const wasProposed = ({ proposals, closedProposals }: Tables, name: string): boolean =>
  proposals.has(name) || closedProposals.has(name);

/** A series has one request at a time, whichever of its ids that is for. */
export function approvalKey({ id, series }: { id: string; series?: string }): string {
  return series === undefined ? `effect ${id}` : `series ${series}`;
}

/** The latest request about an effect, or about its series. */
export function approvalOf(
  { approvals, approvalsByEffect }: Tables,
  effect: { id: string; series?: string },
): Approval | undefined {
  return approvals.size > 0 ? approvals.get(approvalsByEffect.get(approvalKey(effect)) ?? "") : undefined;
}

export const triageKey = (id: string, session = ""): string => JSON.stringify([id, session]);

/** A table's rows by name. A map's own order depends on what was undone along the way. */
export function sortedRows<Row>(table: Map<string, Row>): [string, Row][] {
  return [...table].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The ticket of the slice that was accepted last. */
export function lastTicket({ slices }: Tables): Ticket | undefined {
  return [...slices.values()].sort((a, b) => b.acceptedAt - a.acceptedAt)[0]?.ticket;
}
