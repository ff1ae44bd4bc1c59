import { reachableFrom } from "../../core/model/collections.js";
import { isWithdrawn, levelOf, type Status } from "../../core/model/item.js";
import { type Cause, levelOfGrounds, levelOfSet } from "../../core/reads/explain.js";
import type { Repair } from "../../index.js";
import { type Card, cardOf, type Portion, portionOf } from "./cards.js";
import { idsUnder, type Source } from "./source.js";

/** The lists of a `Repair`. */
export const REPAIRS = ["effects", "reopened", "uncertain", "preserved", "restored", "review"] as const;

/**
 * All that can follow from a change. A `Repair` does not name these:
 * - `unsettled`: effects with no outcome yet, whose grounds the change reaches;
 * - `superseded`: items that it puts out in favour of another;
 * - `givenUp` and `reverted`: items that a rewind retracts, and items that it takes back to what they were;
 * - `kept`: effects since then, which a rewind cannot take back;
 * - `cleared`: effects that are no longer stale;
 * - `unmended`: items that it names, or that rest on those, and leaves as reopened as they were.
 */
export type Consequence =
  (typeof REPAIRS)[number] | ("unsettled" | "superseded" | "givenUp" | "reverted" | "kept" | "cleared" | "unmended");

/** An item that does not exist yet has only its id. A rewind gives an item some supports back, and takes others. */
type AffectedCard = (Card & { gains?: Portion<Card>; loses?: Portion<Card> }) | { id: string };

/** A `Repair` for a person. */
export type Impact = Partial<Record<Consequence, Portion<AffectedCard>>> & { readonly untouched?: number };

const idsOf = (entries: readonly { id: string }[]): string[] => entries.map(({ id }) => id);

function without(ids: readonly string[], ...others: (readonly string[])[]): string[] {
  const excluded = new Set(others.flat());
  return ids.filter((id) => !excluded.has(id));
}

function describe(source: Source, lists: Partial<Record<Consequence, readonly string[]>>): Impact {
  const show = (id: string): AffectedCard => (source.get(id) ? cardOf(source, id) : { id });
  return Object.fromEntries(Object.entries(lists).map(([name, ids]) => [name, portionOf(source, ids, show)]));
}

/** `source` may be from before the repair or after it. */
function unsettledBy(source: Source, { seq, changed, reopened }: Repair): string[] {
  const fallen = new Set([...reopened, ...idsOf(changed.filter(({ status }) => levelOf(status) === 0))]);
  const versions = new Map(changed.map(({ id, version }) => [id, version]));
  const isAfter = source.overview.seq >= seq;
  // A change that brings the old grounds back makes a new version too.
  const isHit = (cause: Cause) =>
    (fallen.has(cause.id) || (versions.get(cause.id) ?? cause.version) !== cause.version) &&
    (levelOfSet([cause]) === 0) === isAfter;
  return source.overview.inDoubt.filter((id) => {
    const sets = source.grounds(id);
    return sets.flat().some(isHit) && sets.every((set) => set.some(isHit) || levelOfSet(set) === 0);
  });
}

/** Work that is reopened already cannot reopen, yet a change to what it rests on does bear on it. */
function stillReopenedAbove(source: Source, { changed, reopened, restored, uncertain }: Repair): string[] {
  const agenda = new Set(idsOf(source.overview.agenda));
  if (agenda.size === 0) return [];
  const moved = [idsOf(changed), reopened, restored, uncertain].flat().filter((id) => source.get(id));
  const above = reachableFrom(moved, (id) => source.dependents(id).filter((dependent) => agenda.has(dependent)));
  return without([...agenda], moved).filter((id) => above.has(id));
}

/** What only the server knows of a repair. `past` is where a rewind goes back to, and `outside` the effects that it leaves. */
interface Aftermath {
  readonly cleared?: readonly string[];
  readonly past?: Source;
  readonly outside?: readonly string[];
}

export function impactOf(source: Source, repair: Repair, { cleared = [], past, outside = [] }: Aftermath = {}): Impact {
  const { seq: _, changed, ...lists } = repair;
  const named = (wanted: Status) => idsOf(changed.filter(({ status }) => status === wanted));
  const unsettled = unsettledBy(source, repair);
  const unmended = [...without(named("reopened"), lists.reopened), ...stillReopenedAbove(source, repair)];
  // An effect is never "restored" by being settled: it is done, and may be stale too.
  // Nor is an item listed that is about to lose the words that it would be shown in.
  const reworded = idsOf(changed.filter(({ id, version }) => source.get(id)?.version !== version));
  const restored = without(lists.restored, reworded).filter((id) => !source.get(id)?.phase);
  const reached = new Set([unsettled, unmended, cleared, outside, ...REPAIRS.map((list) => lists[list])].flat());
  // Only an item that the commands name can be one that does not exist yet.
  for (const { id } of changed) source.get(id) ? reached.add(id) : reached.delete(id);
  const impact = describe(source, {
    ...lists,
    unsettled,
    unmended,
    restored,
    cleared,
    superseded: named("superseded"),
  });
  const untouched = source.count() - reached.size;
  if (!past) return { ...impact, untouched };

  const back = changed.filter(({ id, status }) => past.get(id) && !isWithdrawn(status));
  const cards = (ids: readonly string[]) => portionOf(source, ids, (id) => cardOf(source, id));
  const reverted = portionOf(source, back, ({ id }) => {
    const [then, now] = [idsUnder(past, id), idsUnder(source, id)];
    return { ...cardOf(past, id), gains: cards(without(then, now)), loses: cards(without(now, then)) };
  });
  const kept = without(outside, lists.effects, unsettled);
  return { ...impact, ...describe(source, { givenUp: named("retracted"), kept }), reverted, untouched };
}

/** History keeps no repairs, so that of an old transaction is read from the states on either side of it. */
export function impactBetween(before: Source, after: Source): Impact {
  const [then, now] = [before, after].map((source) => ({
    effects: source.overview.stale,
    unsettled: source.overview.inDoubt.filter((id) => levelOfGrounds(source.grounds(id)) === 0),
    superseded: idsOf(source.items({ status: "superseded" })),
    reopened: idsOf(source.overview.agenda),
    review: idsOf(source.overview.review),
    uncertain: idsOf(source.items({ status: "uncertain" })),
  }));
  const added = Object.entries(now).map(([list, ids]) => [list, without(ids, then[list as keyof typeof then])]);
  const recovered = without([...then.reopened, ...then.uncertain], now.reopened, now.uncertain);
  return describe(after, {
    ...Object.fromEntries(added),
    cleared: without(then.effects, now.effects),
    restored: recovered.filter((id) => after.get(id)?.status === "valid"),
  });
}
