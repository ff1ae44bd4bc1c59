import type { Actor, Authority } from "./authority.js";
import type { Proposed } from "./commands.js";
import type { Dispute, Force, Kind, Phase, Provenance, Status, Supports } from "./item.js";
import type { Json } from "./json.js";
import type { Probe, ProbeNotes } from "./probe.js";
import type { Rivalry } from "./rivalry.js";
import type { Scope } from "./scope.js";
import type { PlacedSelection } from "./selection.js";

/** The format of the transactions that this release writes, and the newest that it reads. */
export const FORMAT = 3;

interface Content {
  text?: string;
  data?: Json;
  force?: Force;
  scope?: Scope;
  fingerprint?: string;
}

interface Marks {
  unverified?: true;
  probe?: Probe;
  expiresAt?: string | null;
  answers?: string;
  pinned?: boolean;
  title?: string;
  about?: string | null;
  contradicts?: readonly string[];
  after?: readonly string[];
  heard?: boolean;
  /** The position up to which the work's maker had seen the rules, and its session. */
  underRules?: number;
  session?: string;
  unread?: boolean;
}

/** Where an event has `supports`, these are the selections of those sets. */
interface Grounds {
  supports?: Supports;
  selections?: readonly PlacedSelection[];
}

/** Digests of what a step takes from outside the ledger. */
export interface StepInputs {
  readonly inputs?: string;
  /** Of its tokens. Without `closure`, it is format 2's digest of its source text. */
  readonly code?: string;
  /** Of all that it closes over. Present whenever its code is tracked. */
  readonly closure?: string;
  /** For each name that it closes over. These only say what changed. */
  readonly names?: Readonly<Record<string, string>>;
  /** For each promise that it closes over, of what that gave. Empty for one that has not settled. */
  readonly awaited?: readonly string[];
  /** For each place that it leaves a result in: of what that held, and once it has run, of what it held afterwards too. */
  readonly left?: Readonly<Record<string, string>>;
  /** Of its schema, if that changed what the step returned, as by a default. */
  readonly schema?: string;
  /** Its `scope`, `about` and `answers`. */
  readonly options?: string;
  /** The task that its brief gave, in a ledger that has accepted a slice. */
  readonly task?: string;
}

export interface StepState extends StepInputs {
  /** The steps that it awaited. */
  readonly nested?: readonly string[];
  /** What it closes over, and does not count. */
  readonly unseen?: readonly string[];
  /** What had changed when it last ran, and for how many runs in a row. */
  readonly changed?: Readonly<Record<string, number>>;
  /** It has since been asked for with these, and is reopened until it runs with them. */
  readonly wanted?: StepInputs;
}

/** Both are present when the event makes a new version. */
interface Versioned {
  version?: number;
  meaning?: number;
}

/** For whoever reads history: the supports that came and went. It is present, if empty, on any edit that is no reaffirming. */
interface Rewired {
  edges?: { came: readonly string[]; went: readonly string[] };
}

interface Attempt {
  input?: Json;
  reversibleUntil?: string;
  compensates?: string;
}

/** Events about one item. A `revised` event holds only the fields that changed. */
interface ItemEvents {
  recorded: Content &
    Marks &
    Grounds & { kind: Kind; text: string; authority: Authority; put?: true; rivalries?: readonly Rivalry[] };
  revised: Content & Marks & Versioned & Grounds & Rewired & { authority: Authority; noData?: true; put?: true };
  /** `moved` says that an effect followed its steps, and that nobody looked at it. */
  reaffirmed: Grounds & Rewired & { authority: Authority; moved?: true };
  justified: Grounds & { supports: Supports };
  retracted: { authority: Authority; by?: string };
  disputed: { authority: Authority };
  /** Clears a retraction, `unverified`, and the disputes raised at or below `authority`. */
  confirmed: { authority: Authority };
  probed: Versioned & { outcome: "found" | "gone" | "unreadable"; fingerprint?: string };
  expired: unknown;
  /** `doubt` says that an earlier attempt may have happened, and `required` that a failure would hold up `complete`. */
  intended: Attempt & { fence: number; doubt?: true; series?: string; digest?: string; required?: true };
  settled: Attempt & {
    phase: Exclude<Phase, "running">;
    result?: Json;
    error?: string;
    /** There is a result, which the store would not take yet. */
    awaitsResult?: true;
    /** Neither an attempt nor the user said that it is done. */
    secondHand?: true;
    /** As in `intended`, so that a salvage which has lost that still knows what was sent. */
    series?: string;
    digest?: string;
  };
  /** A later effect of its series is done. Without `by`, that one was not done after all. */
  replaced: { by?: string };
  /** An item from a slice. `supports` is as the sender has it, and `links` is what holds it up here. */
  accepted: Content &
    Required<Versioned> & {
      kind: Kind;
      text: string;
      authority: Authority;
      status: Status;
      supports: Supports;
      links: Supports;
      selections?: readonly PlacedSelection[];
      about?: string;
      contradicts?: readonly string[];
      after?: readonly string[];
      origin: string;
      /** Of an item in conflict: the sender's position when it came to say this. */
      saidAt?: number;
      disputes?: readonly { authority: Authority; actor: Actor; reason?: string }[];
      phase?: Phase;
      input?: Json;
      result?: Json;
      answers?: string;
      expiresAt?: string;
      pinned?: true;
    };
  redacted: unknown;
  stepped: StepState;
  /** A step or an item was withdrawn because nobody asks for it, or puts it, any more. */
  swept: unknown;
  /** A swept step was asked for again, or an item that a rewind retracted is being recorded again. */
  revived: unknown;
  /** A rewind gave the item the state that it had at `to`. This is all of that state: what is left out goes. */
  reverted: Content &
    Marks &
    Versioned &
    Grounds & {
      to: number;
      text: string;
      authority: Authority;
      supports: Supports;
      put?: number;
      retraction?: Provenance;
      supersededBy?: string;
      disputes?: readonly Dispute[];
      confined?: true;
      trouble?: "gone" | "unreadable";
      expired?: true;
      step?: StepState;
      swept?: true;
      rewound?: true;
    };
  /** A rewind retracted the item, which was recorded after `to`. */
  rewound: { to: number };
}

/** Events about the ledger's work. Their `name` is that of a proposal, a budget, a lease or a slice's sender. */
interface WorkEvents {
  /** `digest` is on an effect's request for approval, and stands for its input and pins. */
  proposed: { commands: readonly Proposed[]; seen: number; needs: Authority; digest?: string };
  approved: unknown;
  declined: unknown;
  /** A proposal lost its point, and was closed with no answer. */
  withdrawn: unknown;
  /**
   * As `redacted`, for a name that is no item's: a proposal's, or that of a step that never succeeded.
   * With `reasonsAt` it names an item, which loses only the reasons that were given at those positions.
   */
  erased: { reasonsAt?: readonly number[] };
  budgeted: { limit: number; authority: Authority };
  spent: { amount: number };
  /** `step` says that a step begins to run. */
  leased: { fence: number; untilMs: number; step?: true };
  /** The clock was set back, and a lease now ends by the new time. */
  shortened: { untilMs: number };
  released: unknown;
  /** A step ended, which also ends its lease. One that failed says what it was to answer, and whether it holds up `complete`. */
  finished: { error?: string; answers?: string; blocking?: true; scope?: Scope };
  /** A step that holds its lease with `fence` awaits another. Workers find rings of waiting steps by these. */
  awaited: { fence: number; on: string };
  /** The work under an item was looked at again, with the item as it was at `seq`. */
  reviewed: { seq: number };
  /** The same for one session's work, from the oldest up to the item `upTo`. With none, that look has only begun. */
  triaged: { seq: number; session?: string; upTo?: string };
  /** A formal `must` is new or wider, and so reaches work that could declare no edge to it. */
  reached: unknown;
  /** A piece of work fits the rules of `seq`, except for those in `behind`: it knew each as it was at that one's `seq`. */
  checked: { seq: number; behind?: readonly { id: string; seq: number }[] };
  /** A slice was accepted. `ticket` is what the sender needs to recognise it in a result. */
  received: { seq: number; ticket: Json };
  /** A delegate's result was merged. `seq` is how far the delegate's history had come. */
  merged: { seq: number };
  /** Replaces the notes of the probe of the item that it names. The item itself stays as it is. */
  sighted: ProbeNotes;
  /** `null` removes the bookmark. */
  bookmarked: { value: Json };
}

type Union<Events, Key> = {
  [Type in keyof Events]: Readonly<{ type: Type; reason?: string; source?: string } & Key & Events[Type]>;
}[keyof Events];

export type ItemEvent = Union<ItemEvents, { id: string }>;
export type WorkEvent = Union<WorkEvents, { name: string }>;

/** One fact of history. It holds resolved pins, meanings and authority, so replay never decides again. */
export type LedgerEvent = ItemEvent | WorkEvent;

export type EventOf<Type extends LedgerEvent["type"]> = Extract<LedgerEvent, { type: Type }>;

/** What one write appended, all or nothing. */
export interface Transaction {
  readonly format: number;
  readonly seq: number;
  /** Unique, so that a writer whose commit went unanswered can find out what became of it. */
  readonly id: string;
  readonly actor: Actor;
  /** ISO 8601, in UTC, by the store's clock. */
  readonly time: string;
  readonly events: readonly LedgerEvent[];
}

/** The id of the item that an event is about, or the name of its proposal, budget, lease or sender. */
export function subjectOf(event: LedgerEvent): string {
  return "id" in event ? event.id : event.name;
}
