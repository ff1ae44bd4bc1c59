import type { Level } from "../engine/engine.js";
import type { EventOf, StepState } from "../model/events.js";
import {
  type Dispute,
  type Item,
  isWithdrawn,
  type Phase,
  type Pin,
  type Provenance,
  type Status,
  type Wording,
} from "../model/item.js";
import { defined, type Json } from "../model/json.js";
import type { Rivalry } from "../model/rivalry.js";
import type { Scope } from "../model/scope.js";

/** Who wrote a transaction, when and where. Its items share one. */
export type Stamp = Pick<Provenance, "actor" | "time" | "seq">;

/** The source and the reason that a command or an event gives. */
export type Notes = Pick<Provenance, "source" | "reason">;

export function provenanceOf(stamp: Stamp, { source, reason }: Notes): Provenance {
  return defined({ actor: stamp.actor, time: stamp.time, seq: stamp.seq, source, reason });
}

/** What an item says. Two versions with the same content can have the same meaning. */
export interface VersionContent extends Pick<Wording, "text" | "force" | "fingerprint"> {
  readonly data?: Json;
}

export interface Version extends VersionContent, Notes {
  readonly version: number;
  /** Versions that mean the same have the same number here: that of the first of them. */
  readonly meaning: number;
  readonly scope?: Scope;
  readonly stamp: Stamp;
}

/** A mark is a field of an item that is not its content, so changing one makes no version. Commands set these as they are. */
export const PLAIN_MARKS = [
  ...(["probe", "expiresAt", "answers", "pinned", "session", "unread", "about", "contradicts", "after"] as const),
];
const SHOWN_MARKS = [...PLAIN_MARKS, "heard", "underRules", "retraction", "supersededBy", "swept", "rewound"] as const;

/** The fields that an `Item` shows just as its record, or its record's effect, has them. */
export const SHOWN = {
  record: [...SHOWN_MARKS, "redacted"],
  effect: ["phase", "fence", "input", "result", "error", "reversibleUntil", "compensates", "series", "replacedBy"],
} as const;

export interface EffectState
  extends Pick<Item, (typeof SHOWN.effect)[number]>,
    Pick<EventOf<"intended">, "doubt" | "required" | "digest">,
    Pick<EventOf<"settled">, "awaitsResult" | "secondHand"> {
  readonly phase: Phase;
  /** The position at which it last began afresh. Unwinding goes by it. */
  readonly began?: number;
  /** It has been redacted since it last began afresh. */
  readonly erased?: true;
  /** Someone has vouched for it since it was done, so it also answers a call with another input. */
  readonly reaffirmed?: true;
}

/** The present state of one item. Its pins are in the engine's graph, and its status follows from both. */
export interface ItemRecord
  extends Version,
    Pick<Item, "kind" | "authority" | "disputes" | "selections" | (typeof SHOWN.record)[number]> {
  /** The position of the last event that named it. */
  readonly seq: number;
  /** The version last put. A repeat is a repeat of it, or of the first if there is none. */
  readonly put?: number;
  /** That put was typed at a command line. */
  readonly typed?: true;
  /** Someone has removed a support since that put, and a repeat must not add it again. */
  readonly trimmed?: true;
  readonly title?: string;
  readonly unverified?: true;
  /** Set when the probe's author could not be trusted with paths outside the project. */
  readonly confined?: true;
  /** What the probe's last look ran into. A later look clears this, and no other doubt. */
  readonly trouble?: "gone" | "unreadable";
  readonly expired?: true;
  /** Those of its pins that nobody declared. The engine's graph has no room for their evidence. */
  readonly inferred?: readonly Pin[];
  /** A redaction erases `about`. In views of the past, these say instead which items it conflicted with. */
  readonly rivalries?: readonly Rivalry[];
  readonly formerSession?: EventOf<"recorded">["formerSession"];
  /** Present on whatever `derive` has stored. */
  readonly step?: StepState;
  readonly effect?: EffectState;
  /** How it stood in the slice that brought it. */
  readonly accepted?: Pick<EventOf<"accepted">, "origin" | "saidAt" | "status" | "supports" | "selections"> & {
    readonly disputes?: readonly Dispute[];
  };
}

const DOUBTS = ["disputes", "unverified", "trouble", "expired"] as const;

/** What a rewind gives back to an item, beside its content and its supports. */
export const MARKS = [...SHOWN_MARKS, ...DOUBTS, "authority", "put", "typed", "title", "confined", "step"] as const;
type Unmarked = "kind" | "seq" | "trimmed" | "rivalries" | "formerSession" | "inferred" | "selections" | "effect";
export type Marked = Omit<ItemRecord, keyof Version | Unmarked | "accepted" | "redacted">;

/** A new field of a record belongs in `MARKS` and the `reverted` event, or in `Unmarked`. Until then, this does not compile. */
export function marksOf(record: ItemRecord): Marked {
  type Listed = Required<Pick<ItemRecord, (typeof MARKS)[number]>>;
  return defined(Object.fromEntries(MARKS.map((key) => [key, record[key]]))) as Listed satisfies Required<Marked>;
}

const PHASE_STATUS: Record<Phase, Status> = {
  running: "uncertain",
  "in-doubt": "uncertain",
  done: "valid",
  failed: "retracted",
  compensated: "retracted",
};

/** The status that an item would have if all its supports held. */
export function ownStatus(record: ItemRecord, losesConflict = false): Status {
  if (record.effect) return PHASE_STATUS[record.effect.phase];
  if (record.retraction) return record.supersededBy === undefined ? "retracted" : "superseded";
  if (record.trouble === "gone" && record.kind !== "instruction") return "gone";
  const arrived = record.accepted?.status;
  if (arrived === "retracted" || arrived === "superseded" || arrived === "gone" || arrived === "reopened")
    return arrived;
  if (record.step?.wanted) return "reopened";
  if (record.disputes || losesConflict) return "disputed";
  return record.unverified || record.trouble ? "unverified" : (arrived ?? "valid");
}

/** The first status that fits an item with this status of its own, at this level. */
export function statusAt(own: Status, level: Level): Status {
  if (own === "retracted" || own === "superseded" || own === "gone") return own;
  if (level === 0) return "reopened";
  return own === "valid" && level === 1 ? "uncertain" : own;
}

/** Not retracted, superseded or gone. This is the item's own standing, whatever its supports come to. */
export function isPresent(record: ItemRecord): boolean {
  const status = ownStatus(record);
  return status !== "gone" && !isWithdrawn(status);
}
