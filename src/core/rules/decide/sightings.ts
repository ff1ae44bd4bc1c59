import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { defined, sameJson } from "../../model/json.js";
import type { Probe, ProbeNotes, Sighting } from "../../model/probe.js";
import { dueToExpire } from "../../state/indexes.js";
import type { ItemRecord } from "../../state/record.js";
import type { View } from "../../state/view.js";
import { fingerprintToStore, olderFormatOf } from "./adoption.js";
import { authorityAfter, type Deciding, notesOf, type Target } from "./context.js";
import { meaningOf } from "./revise.js";

/** What a look means for one item. */
export interface SightingEffect {
  /** What to store, if the target was found. */
  readonly fingerprint?: string;
  /** The probe's notes, if they are to change. */
  readonly notes?: ProbeNotes;
}

/**
 * `probe` is the probe that looked, which a `put` may be about to give the item. A proposed probe has no sighting yet.
 */
export function readSighting(view: View, id: string, sighting: Sighting | undefined, probe?: Probe): SightingEffect {
  const record = view.recordOf(id);
  const old = view.tables.probes.get(id);
  const isNewProbe = probe !== undefined && record !== undefined && !sameJson(probe, record.probe);
  const ifChanged = (notes: ProbeNotes): ProbeNotes | undefined => (sameJson(notes, old) ? undefined : notes);

  if (sighting?.outcome !== "found") {
    // The old probe's fingerprint must not later pass for an older format's fingerprint of the new one. Having notes
    // rules that out.
    const isReplaced = isNewProbe && record.fingerprint !== undefined;
    const isOutdated = old?.warning !== undefined && (isNewProbe || sighting?.outcome === "gone");
    const notes = defined({ widened: old?.widened, modes: (isReplaced && probe?.type === "tree") || old?.modes });
    return isReplaced || isOutdated ? { notes: ifChanged(notes) } : {};
  }
  const looking = probe ?? record?.probe;
  const modes = looking?.type === "tree" || old?.modes;
  if (!old && !modes && !sighting.former) return { fingerprint: sighting.fingerprint };
  const widened = sighting.widen && olderFormatOf(view, id, looking) ? sighting.widen(isNewProbe) : old?.widened;
  return {
    fingerprint: fingerprintToStore(view, id, sighting.fingerprint, widened),
    notes: ifChanged(defined({ warning: sighting.warning, widened, modes })),
  };
}

export function keepNotes(context: Deciding, id: string, { notes }: SightingEffect): void {
  if (notes) context.emit({ type: "sighted", name: id, ...notes });
}

function movesItem(view: View, node: number, sighting: Sighting, { fingerprint }: SightingEffect): boolean {
  const record = view.records.get(node);
  if (sighting.outcome !== (record.trouble ?? "found")) return true;
  return fingerprint !== undefined && fingerprint !== record.fingerprint;
}

/** Whether a look found anything other than what is on record. */
export function isNews(view: View, node: number, sighting: Sighting): boolean {
  const reading = readSighting(view, view.id(node), sighting);
  return reading.notes !== undefined || movesItem(view, node, sighting, reading);
}

function note(context: Deciding, node: number, sighting: Sighting, reading: SightingEffect, material: boolean): void {
  const { view } = context;
  if (!movesItem(view, node, sighting, reading)) return;
  const record = view.records.get(node);
  const { fingerprint } = reading;
  const event = { type: "probed", id: view.id(node), outcome: sighting.outcome } as const;
  if (sighting.outcome === "unreadable") context.emit({ ...event, reason: sighting.reason });
  else if (fingerprint === undefined || fingerprint === record.fingerprint) context.emit(event);
  else {
    const isFirstLook = record.fingerprint === undefined && !record.trouble;
    const meaning = material && !isFirstLook ? meaningOf(view, node, { ...record, fingerprint }) : record.meaning;
    context.emit({ ...event, fingerprint, version: record.version + 1, meaning });
  }
}

/** Notes what a probe found. It takes no authority, and changes none. */
export function noteSighting(context: Deciding, node: number, sighting: Sighting, material = true): void {
  const id = context.view.id(node);
  const reading = readSighting(context.view, id, sighting);
  note(context, node, sighting, reading, material);
  keepNotes(context, id, reading);
}

/** Whether a repeat's look is as good as one that `recheck` would take now. */
function standsForRecheck({ actor, seen, draft }: Deciding, record: ItemRecord, sighting: Sighting): boolean {
  // The look was taken before the lock, so another writer's later event may come from a newer look. An event of this
  // transaction, such as `revived`, does not.
  if (record.retraction || (record.seq > seen && record.seq !== draft.stamp.seq)) return false;
  const hasSameReach = outranks("user", actor.authority) === (record.confined ?? false);
  return hasSameReach || (sighting.outcome === "found" && record.probe?.type !== "tree");
}

/** Takes the probe of a repeat, and what it saw. The item's words, pins and standing stay as they were corrected. */
export function repeatProbe(context: Deciding, item: Target, command: Checked<"record" | "put">): void {
  const { id, node, record } = item;
  const { probe, sighting } = command;
  // Redaction took the probe away for good, and what came in a slice is watched by its sender.
  if (!probe || record.redacted || record.accepted) return;
  if (sameJson(probe, record.probe)) {
    if (sighting && standsForRecheck(context, record, sighting)) noteSighting(context, node, sighting);
    return;
  }
  const reading = readSighting(context.view, id, sighting, probe);
  context.emit({ type: "revised", id, authority: authorityAfter(context, item, command), probe, ...notesOf(command) });
  if (sighting) note(context, node, sighting, reading, true);
  keepNotes(context, id, reading);
}

export function expire(context: Deciding): void {
  const { view, nowMs } = context;
  for (const node of dueToExpire(view.indexes, nowMs)) {
    // The index does not know what this very transaction has changed.
    const { expiresAt, expired } = view.records.get(node);
    if (expiresAt && !expired && Date.parse(expiresAt) <= nowMs) context.emit({ type: "expired", id: view.id(node) });
  }
}
