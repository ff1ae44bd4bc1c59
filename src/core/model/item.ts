import type * as z from "zod";
import type { Actor, Authority } from "./authority.js";
import type { inference, pin } from "./fields.js";
import type { Json } from "./json.js";
import type { Probe } from "./probe.js";
import type { Scope } from "./scope.js";
import type { PlacedSelection } from "./selection.js";

export const KINDS = [
  "observation",
  "instruction",
  "assumption",
  "decision",
  "artifact",
  "effect",
  "criterion",
  "question",
  "handoff",
] as const;
export const STATUSES = [
  "retracted",
  "superseded",
  "gone",
  "reopened",
  "disputed",
  "unverified",
  "uncertain",
  "valid",
] as const;
export const FORCES = ["must", "should", "may"] as const;
export const PHASES = ["running", "in-doubt", "done", "failed", "compensated"] as const;

/** What an item is. */
export type Kind = (typeof KINDS)[number];
/** Where an item stands: the first of these that fits. */
export type Status = (typeof STATUSES)[number];
/** How strongly an instruction binds. */
export type Force = (typeof FORCES)[number];
/** How far an effect has come. */
export type Phase = (typeof PHASES)[number];

/** The rule and the evidence behind an edge that nobody declared. */
export type Inference = Readonly<z.output<ReturnType<typeof inference>>>;

/** The rule of an edge that a judge found. It is about one change, and goes when the work is looked at again. */
export const JUDGED = "judge";

/** A member of a support set: one version of one item. */
export type Pin = Readonly<z.output<ReturnType<typeof pin>>>;

export const isInferred = ({ inferred }: Pin): boolean => inferred !== undefined;

/** Alternative support sets: `[[a, b], [c]]` is (a and b) or c. None makes a foundation. */
export type Supports = readonly (readonly Pin[])[];

/** Who wrote something, when, and at which position of history. */
export interface Provenance {
  readonly actor: Actor;
  /** ISO 8601, in UTC. */
  readonly time: string;
  readonly seq: number;
  readonly source?: string;
  readonly reason?: string;
}

/** Someone's doubt about an item. Clearing it takes `authority`. */
export interface Dispute extends Provenance {
  readonly authority: Authority;
}

/** What one version of an item says, and where it applies. */
export interface Wording<Data = Json | undefined> {
  readonly version: number;
  readonly text: string;
  readonly data: Data;
  /** Instructions only. */
  readonly force?: Force;
  readonly scope: Scope;
  /** What the item's probe last found. It is part of the content. */
  readonly fingerprint?: string;
  readonly provenance: Provenance;
}

/** The hold that an effect's running attempt has on it. Times are ISO 8601. */
export interface AttemptLease {
  /** The name of the actor that began the attempt. */
  readonly holder: string;
  readonly startedAt: string;
  /** A worker that is alive keeps moving this on. */
  readonly expiresAt: string;
  /** False once `expiresAt` has passed: the worker is gone or stalled, and the effect is in doubt. */
  readonly live: boolean;
}

/** One thing that was observed, asked for, decided, made or done, as it stands now. */
export interface Item<Data = Json | undefined> extends Wording<Data> {
  readonly id: string;
  readonly kind: Kind;
  /** One line for a person: the title that it was given, else the start of its text, else its id. */
  readonly title: string;
  readonly status: Status;
  readonly authority: Authority;
  /** The items that selections matched are among these. */
  readonly supports: Supports;
  /** What its sets need beside their pins. */
  readonly selections?: readonly PlacedSelection[];
  readonly about?: string;
  readonly contradicts?: readonly string[];
  /** The first ten of the items that it conflicts with, if any. */
  readonly conflictsWith?: readonly string[];
  /** A step that is reopened because it was asked for with other inputs or code, and has not run with them yet. */
  readonly outdated?: "inputs" | "code";
  /** Of a step: the names that have changed while it is `outdated`, and otherwise those that caused its last run. */
  readonly changed?: readonly string[];
  /** Of a step: the names that it closes over and that do not count, such as a client or a cache. */
  readonly unseen?: readonly string[];
  /** A rule that was picked out of the user's words, and that the user has not confirmed. It binds all the same. */
  readonly heard?: true;
  /** Work that a model made: the position up to which it had seen the rules, and what its session holds. */
  readonly underRules?: number;
  /** The chat, run or coding session in which it was said, seen or made. */
  readonly session?: string;
  /** A message or a result that no model has read, so nobody knows what it changes. */
  readonly unread?: true;
  /** `sweep` retracted it. It comes back when it is asked for, or put. */
  readonly swept?: true;
  /** A rewind retracted it. It comes back when it is recorded again, and as a step it runs again. */
  readonly rewound?: true;
  /** The criteria and questions that are best met before this one. */
  readonly after?: readonly string[];
  /** Open disputes, if any. They are kept while the item is out. */
  readonly disputes?: readonly Dispute[];
  /** Who put the item out, while it is retracted or superseded. */
  readonly retraction?: Provenance;
  readonly supersededBy?: string;
  /** The ids of open proposals that name this item, if any. */
  readonly proposals?: readonly string[];
  readonly probe?: Probe;
  readonly expiresAt?: string;
  /** The criterion or question that this item meets while it is valid. */
  readonly answers?: string;
  /** Always goes into a brief. */
  readonly pinned?: true;
  /** Came in a slice from another ledger, so it can only be disputed here. */
  readonly accepted?: true;
  /** Its content was removed from history. */
  readonly redacted?: true;
  /** Effects only, as are the fields below. */
  readonly phase?: Phase;
  /** It happened, and what it rested on no longer holds. */
  readonly stale?: boolean;
  /** The number of the latest attempt. */
  readonly fence?: number;
  readonly input?: Json;
  readonly result?: Json;
  /** What the latest attempt threw, or why its result was not kept. */
  readonly error?: string;
  readonly reversibleUntil?: string;
  /** Of one that failed: the proposal by which the user approved it. That covers a retry, until it is declined. */
  readonly approval?: string;
  /** The effect that this one undoes. */
  readonly compensates?: string;
  /** While its phase is `running`. */
  readonly lease?: AttemptLease;
  readonly series?: string;
  /** The later effect of its series that has taken its place. From then on it is never stale. */
  readonly replacedBy?: string;
}

/** The item that a member of a support set names, in either spelling. */
export function idOf(member: string | { readonly id: string }): string {
  return typeof member === "string" ? member : member.id;
}

/** The name of each level. */
export const LEVELS = ["out", "doubtful", "holds"] as const;

/** The level that a status stands for: holds (2), doubtful (1) or out (0). */
export function levelOf(status: Status): 0 | 1 | 2 {
  if (status === "valid") return 2;
  return status === "uncertain" || status === "unverified" || status === "disputed" ? 1 : 0;
}

/** Retracted or superseded. Nothing else lifts a rule. */
export function isWithdrawn(status: Status): boolean {
  return status === "retracted" || status === "superseded";
}

/** Of a rule: it is not withdrawn, and a redaction has left it words that could bind anyone. */
export function isInForce(rule: Pick<Item, "status" | "redacted" | "text" | "data">): boolean {
  return !isWithdrawn(rule.status) && !isErased(rule);
}

/** A redaction has taken its words, and nobody has given it new ones. */
export function isErased({ redacted, text, data }: Pick<Item, "redacted" | "text"> & { data?: unknown }): boolean {
  return redacted === true && text === "" && data === undefined;
}

/** The kinds that bind the work in their scope, and are in each of its briefs. */
export const isBinding = (kind?: Kind): kind is "instruction" | "criterion" =>
  kind === "instruction" || kind === "criterion";

/** The kinds that rely on the `must`s in their scope without saying so. */
export const isBound = (kind: Kind): boolean => kind === "decision" || kind === "artifact";
