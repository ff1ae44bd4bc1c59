import type { Repair } from "../../index.js";
import { levelOf } from "../../model/item.js";
import { type Card, cardAt, cardOf, levelOfSet, memberOf, type Some, some } from "./cards.js";
import type { Link, Source } from "./source.js";

export const OUTCOMES = ["reopened", "uncertain", "effects", "preserved", "restored", "review"] as const;

export type Outcome = (typeof OUTCOMES)[number];

type Lists = Record<Outcome, Some<Card | { id: string }>>;

/** A `Repair` for a person. An item that does not exist yet has only its id. */
export type Impact = Lists & {
  /** Effects with no outcome yet, whose grounds the change reaches. A `Repair` names only those known to be done. */
  readonly unsettled: Some<Card>;
  readonly untouched?: number;
};

function describe(source: Source, lists: Partial<Record<Outcome, readonly string[]>>): Lists {
  const show = (id: string) => {
    const facts = source.get(id);
    return facts ? cardOf(facts) : { id };
  };
  return Object.fromEntries(OUTCOMES.map((outcome) => [outcome, some(lists[outcome] ?? [], show)])) as Lists;
}

const hasFallen = (source: Source, links: readonly Link[]): boolean =>
  levelOfSet(links.map((link) => memberOf(source, link))) === 0;

/** `source` may be from before the repair or after it. */
function unsettledBy(source: Source, { changed, reopened }: Repair): string[] {
  const fallen = new Set([...reopened, ...changed.filter(({ status }) => levelOf(status) === 0).map(({ id }) => id)]);
  const versions = new Map(changed.map(({ id, version }) => [id, version]));
  const isHit = ({ id, version }: Link) => fallen.has(id) || (versions.get(id) ?? version) !== version;
  return source.overview.inDoubt.filter((id) => {
    const sets = source.sets(id);
    return sets.flat().some(isHit) && sets.every((links) => links.some(isHit) || hasFallen(source, links));
  });
}

export function impactOf(source: Source, repair: Repair): Impact {
  const unsettled = unsettledBy(source, repair);
  const reached = new Set([
    ...repair.changed.map(({ id }) => id),
    ...unsettled,
    ...OUTCOMES.flatMap((outcome) => repair[outcome]),
  ]);
  const untouched = source.listings.filter(({ id }) => !reached.has(id)).length;
  return { ...describe(source, repair), unsettled: some(unsettled, (id) => cardAt(source, id)), untouched };
}

/** History keeps no repairs, so that of an old transaction is read from the states on either side of it. */
export function impactBetween(before: Source, after: Source): Impact {
  const reopened = ({ overview }: Source) => overview.agenda.map(({ id }) => id);
  const uncertain = (source: Source) => source.withStatus("uncertain").map(({ id }) => id);
  const onlyIn = (first: Source, second: Source, list: (source: Source) => readonly string[]) => {
    const others = new Set(list(second));
    return list(first).filter((id) => !others.has(id));
  };
  const recovered = [reopened, uncertain].flatMap((list) => onlyIn(before, after, list));
  const groundless = (source: Source) =>
    source.overview.inDoubt.filter((id) => {
      const sets = source.sets(id);
      return sets.length > 0 && sets.every((links) => hasFallen(source, links));
    });
  const lists = describe(after, {
    reopened: onlyIn(after, before, reopened),
    uncertain: onlyIn(after, before, uncertain),
    effects: onlyIn(after, before, ({ overview }) => overview.stale),
    restored: recovered.filter((id) => after.get(id)?.status === "valid"),
  });
  return { ...lists, unsettled: some(onlyIn(after, before, groundless), (id) => cardAt(after, id)) };
}
