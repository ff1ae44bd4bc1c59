import type { Repair } from "../../index.js";
import { type Card, cardOf, type Some, some } from "./cards.js";
import type { Source } from "./source.js";

export const OUTCOMES = ["reopened", "uncertain", "effects", "preserved", "restored", "review"] as const;

export type Outcome = (typeof OUTCOMES)[number];

type Lists = Record<Outcome, Some<Card | { id: string }>>;

/** A `Repair` for a person. An item that does not exist yet has only its id. */
export type Impact = Lists & { readonly untouched?: number };

function describe(source: Source, lists: Partial<Record<Outcome, readonly string[]>>): Impact {
  const show = (id: string) => {
    const facts = source.get(id);
    return facts ? cardOf(facts) : { id };
  };
  return Object.fromEntries(OUTCOMES.map((outcome) => [outcome, some(lists[outcome] ?? [], show)])) as Lists;
}

export function impactOf(source: Source, repair: Repair): Impact {
  const reached = new Set([...repair.changed.map(({ id }) => id), ...OUTCOMES.flatMap((outcome) => repair[outcome])]);
  const untouched = source.listings.filter(({ id }) => !reached.has(id)).length;
  return { ...describe(source, repair), untouched };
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
  return describe(after, {
    reopened: onlyIn(after, before, reopened),
    uncertain: onlyIn(after, before, uncertain),
    effects: onlyIn(after, before, ({ overview }) => overview.stale),
    restored: recovered.filter((id) => after.get(id)?.status === "valid"),
  });
}
