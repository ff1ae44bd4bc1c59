import type { Explanation } from "../../index.js";
import { isWithdrawn } from "../../model/item.js";
import { nameOf, roleOf } from "../../present/names.js";
import { levelOfSet } from "../../reads/explain.js";
import { type Card, cardAt, cardOf, some } from "./cards.js";
import { type Fault, fallenIn, faultOf, type Member, memberOf, troubleAt } from "./members.js";
import type { Facts, Reading, Source } from "./source.js";

export type Detail = NonNullable<ReturnType<typeof detailOf>>;

/** One line of an explanation, laid out as an outline. */
export interface Step extends Member {
  readonly depth: number;
  /** It begins another alternative of the item above. */
  readonly or: boolean;
}

/** The nearest part of an explanation, depth first. An item that comes up again is not explained again. */
function outline(source: Reading, entries: readonly Explanation[]): { steps: Step[]; unshown: number } {
  const near = new Map(entries.slice(0, source.most).map((entry) => [entry.id, entry]));
  const explained = new Set([entries[0].id]);
  const below = ({ because }: Explanation, depth: number) =>
    because
      .flatMap((set, place) =>
        set.filter(({ id }) => near.has(id)).map((cause, at) => ({ cause, depth, or: place > 0 && at === 0 })),
      )
      .reverse();
  const steps: Step[] = [];
  const pending = below(entries[0], 0);
  for (let next = pending.pop(); next && steps.length < 2 * source.most; next = pending.pop()) {
    const { cause, depth, or } = next;
    steps.push({ ...memberOf(source, cause), depth, or });
    if (explained.has(cause.id)) continue;
    explained.add(cause.id);
    for (const further of below(near.get(cause.id) as Explanation, depth + 1)) pending.push(further);
  }
  return { steps, unshown: entries.length - explained.size };
}

/** A change or a doubt begins here, and was not just passed on. */
function isOrigin({ was, status, because }: Explanation): boolean {
  const passesOn = status === "reopened" || (status === "uncertain" && because.length > 0);
  return was.length > 0 || (status !== "valid" && !passesOn);
}

/** What stands in the place of a superseded item, however many came between. */
function successorOf(source: Source, item: Facts): Card | undefined {
  const chain = new Set([item.id]);
  for (const id of chain) {
    const facts = source.get(id) as Facts;
    if (id !== item.id && !isWithdrawn(facts.status)) return cardOf(source, facts, Number.POSITIVE_INFINITY);
    if (facts.supersededBy !== undefined) chain.add(facts.supersededBy);
  }
  return undefined;
}

/** All of an item's sets, whole, for the form that changes them. */
export function setsOf(source: Source, id: string): Fault[][] {
  return source.grounds(id).map((set) => set.map((cause) => faultOf(source, cause)));
}

/** `version` is an earlier one that the person was led to. */
export function detailOf(source: Reading, id: string, version?: number) {
  const item = source.get(id);
  if (!item) return null;
  const entries = source.why(id);
  const versions = source.versions(id);
  const dependents = some(source, source.dependents(id), (dependent) => cardAt(source, dependent));
  const card = troubleAt(source, id);
  return {
    item: { ...item, met: card.met },
    card,
    role: roleOf(item),
    seq: source.overview.seq,
    successor: successorOf(source, item),
    links: [item.answers, item.supersededBy, item.compensates, item.replacedBy].flatMap((other) =>
      other !== undefined && source.get(other) ? cardAt(source, other) : [],
    ),
    earlier: versions.slice(0, -1).find((each) => each.version === version),
    versions: some(source, versions.toReversed(), (each) => each),
    sets: some(source, source.grounds(id), (set) => ({
      members: some(source, set, (cause) => faultOf(source, cause)),
      level: levelOfSet(set),
      canReaffirm: fallenIn(source, set).length === 0,
    })),
    canReaffirm: card.canReaffirm,
    dependents: dependents.shown,
    dependentCount: dependents.total,
    hasMoreDependents: dependents.total > dependents.shown.length,
    why: {
      ...outline(source, entries),
      origins: some(source, entries.slice(1).filter(isOrigin), (entry) => ({ ...entry, name: nameOf(entry) })),
    },
  };
}
