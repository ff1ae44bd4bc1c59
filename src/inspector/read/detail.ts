import type { Explanation } from "../../index.js";
import { canReaffirm, cardAt, isMet, levelOfSet, type Member, setsOf, some } from "./cards.js";
import type { Source } from "./source.js";

export type Detail = NonNullable<ReturnType<typeof detailOf>>;

/** One line of an explanation, laid out as an outline. */
export interface Step extends Member {
  readonly depth: number;
  /** It begins another alternative of the item above. */
  readonly or: boolean;
}

const STEPS = 40;
const DEPENDENTS = 50;

/** The nearest part of an explanation, depth first. An item that comes up again is not explained again. */
function outline(source: Source, entries: readonly Explanation[]): { steps: Step[]; unshown: number } {
  const near = new Map(entries.slice(0, STEPS).map((entry) => [entry.id, entry]));
  const below = ({ because }: Explanation, depth: number): Step[] =>
    because
      .flatMap((set, place) =>
        set
          .filter(({ id }) => near.has(id))
          .map(({ id, state, version }, at) => ({
            ...cardAt(source, id),
            state,
            pinnedVersion: version,
            depth,
            or: place > 0 && at === 0,
          })),
      )
      .reverse();
  const explained = new Set([entries[0].id]);
  const steps: Step[] = [];
  const pending = below(entries[0], 0);
  for (let step = pending.pop(); step && steps.length < 2 * STEPS; step = pending.pop()) {
    steps.push(step);
    if (!explained.has(step.id)) pending.push(...below(near.get(step.id) as Explanation, step.depth + 1));
    explained.add(step.id);
  }
  return { steps, unshown: entries.length - explained.size };
}

/** A change or a doubt begins here, and was not just passed on. */
function isOrigin({ was, status, because }: Explanation): boolean {
  const passesOn = status === "reopened" || (status === "uncertain" && because.length > 0);
  return was.length > 0 || (status !== "valid" && !passesOn);
}

export function detailOf(source: Source, id: string) {
  const item = source.get(id);
  if (!item) return null;
  const entries = source.why(id);
  const sets = setsOf(source, id);
  const dependents = source.dependents(id, DEPENDENTS + 1);
  return {
    item: { ...item, met: isMet(source, item) },
    seq: source.overview.seq,
    versions: some(source.versions(id).toReversed(), (version) => version),
    sets: some(sets, (members) => ({
      members: some(members, (member) => member),
      level: levelOfSet(members),
      canReaffirm: canReaffirm(members),
    })),
    canReaffirm: sets.length === 1 && canReaffirm(sets[0]),
    dependents: dependents.slice(0, DEPENDENTS).map((dependent) => cardAt(source, dependent)),
    hasMoreDependents: dependents.length > DEPENDENTS,
    why: { ...outline(source, entries), origins: some(entries.slice(1).filter(isOrigin), (entry) => entry, 10) },
  };
}
