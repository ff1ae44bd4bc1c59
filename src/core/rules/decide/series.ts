import { countFitting } from "../../model/collections.js";
import { refuse } from "../../model/errors.js";
import { digest, type Json, sameJson } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import type { EffectState } from "../../state/record.js";
import type { View } from "../../state/view.js";
import type { Deciding } from "./context.js";

// A series is the effects whose ids are `name#1`, `name#2` and so on. Each begins only once those before have outcomes.

interface SeriesMember {
  readonly id: string;
  readonly effect: EffectState;
}

const idAt = (series: string, place: number): string => `${series}#${place}`;
const placeOf = (id: string): number => Number(id.slice(id.lastIndexOf("#") + 1));
const hasHappened = ({ effect: { phase } }: SeriesMember): boolean => phase === "done" || phase === "compensated";

/** Outlasts a redaction of the input. With the id in it, equal inputs of two effects do not show as equal. */
export function inputDigest(id: string, input: Json | undefined): string {
  return digest([id, input]);
}

/** An effect that came in a slice or a merge has its input, but no digest. */
export function hadInput({ id, effect }: SeriesMember, input: Json | undefined): boolean {
  return effect.digest === undefined ? sameJson(effect.input, input) : effect.digest === inputDigest(id, input);
}

/** Doubles and then halves, so that a long series costs no more to follow than a short one. */
function lengthOf(view: View, series: string): number {
  const exists = (place: number): boolean => view.ids.find(idAt(series, place)) !== undefined;
  // A slice or a salvage may have brought a late member without those before it.
  if (view.tables.slices.size > 0 || view.tables.bookmarks.has("salvage")) {
    const ids = view.idsOf(view.withPrefix(`${series}#`));
    const places = ids.map(placeOf).filter((place, at) => Number.isInteger(place) && ids[at] === idAt(series, place));
    return places.reduce((a, b) => Math.max(a, b), 0);
  }
  let beyond = 1;
  while (exists(beyond)) beyond *= 2;
  return countFitting(beyond, (at) => exists(at + 1));
}

/** The members from a place on, up or down. */
function* membersFrom(view: View, series: string, place: number, step: 1 | -1): Generator<SeriesMember> {
  for (let at = place; at > 0; at += step) {
    const id = idAt(series, at);
    const record = view.recordOf(id);
    if (!record) return;
    if (record.effect) yield { id, effect: record.effect };
  }
}

/**
 * The id for a call of a series: the member that has no outcome, else the latest member if it had this input, else a
 * new one.
 */
export function memberFor(view: View, series: string, input: Json | undefined): string {
  const length = lengthOf(view, series);
  const last = idAt(series, length);
  const before = view.ids.find(idAt(series, length - 1)) ?? -1;
  if (length > 0 && (view.kind(view.node(last)) !== "effect" || (length > 1 && view.node(last) < before))) {
    refuse("exists", `The series ${quote(series)} needs the id ${quote(last)}, which something else has.`);
  }
  let retry: string | undefined;
  for (const member of membersFrom(view, series, length, -1)) {
    if (member.effect.phase !== "failed") {
      if (!hasHappened(member) || hadInput(member, input)) return member.id;
      break;
    }
    // Another input gets another id, since services refuse a known key with new arguments.
    if (member.id === last && hadInput(member, input)) retry = last;
  }
  return retry ?? idAt(series, length + 1);
}

/** The members since the last that happened, which have all failed or have no outcome yet. */
export function* failedMembers(view: View, series: string): Generator<string> {
  for (const member of membersFrom(view, series, lengthOf(view, series), -1)) {
    if (hasHappened(member)) return;
    yield member.id;
  }
}

/** A member is done, and replaces the earlier ones. If a later member was done first, that one replaces this. */
export function noteReplacements({ view, emit }: Deciding, series: string, id: string): void {
  for (const later of membersFrom(view, series, placeOf(id) + 1, 1)) {
    if (!hasHappened(later)) continue;
    emit({ type: "replaced", id, by: later.id });
    return;
  }
  for (const earlier of membersFrom(view, series, placeOf(id) - 1, -1)) {
    if (earlier.effect.replacedBy !== undefined) return;
    if (hasHappened(earlier)) emit({ type: "replaced", id: earlier.id, by: id });
  }
}

/** The latest member did not happen after all, so the one before it is the latest again. */
export function undoReplacement({ view, emit }: Deciding, series: string, id: string): void {
  for (const earlier of membersFrom(view, series, placeOf(id) - 1, -1)) {
    if (!hasHappened(earlier)) continue;
    if (earlier.effect.replacedBy !== undefined) emit({ type: "replaced", id: earlier.id });
    return;
  }
}
