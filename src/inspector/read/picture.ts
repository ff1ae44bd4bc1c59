import { reachableFrom } from "../../core/model/collections.js";
import { LEVELS } from "../../core/model/item.js";
import { levelOfGrounds, levelOfSet } from "../../core/reads/explain.js";
import { cardOf } from "./cards.js";
import type { Source } from "./source.js";

/** A ledger of up to this many items is drawn whole. */
export const WHOLE = 60;
/** How many items a neighbourhood takes on each side of its centre: at first, and at most. */
export const REACH = { least: 8, most: 32 };
/** Layout time follows the edges more than the nodes. */
const EDGES = 200;

export type Picture = ReturnType<typeof pictureOf>;

/** The items to draw, and a test of which edges between them say something. */
function extentOf(source: Source, around: string | undefined, reach: number) {
  if (around === undefined) {
    return { ids: source.items({ limit: WHOLE }).map(({ id }) => id), partial: source.count() > WHOLE };
  }
  if (!source.get(around)) return { ids: [], partial: false };
  const brokenFirst = (id: string) => {
    const members = source.grounds(id).flat();
    return members.sort((a, b) => levelOfSet([a]) - levelOfSet([b])).map((member) => member.id);
  };
  const sides = [brokenFirst, source.dependents].map((next) => [...reachableFrom([around], next, reach + 1)]);
  const [up, down] = sides.map((ids) => ids.slice(0, reach + 1));
  return {
    ids: [...new Set([...up, ...down])],
    partial: sides.some(({ length }) => length > reach + 1),
    passesBy: (from: string, to: string) => !down.includes(from) && !up.includes(to),
  };
}

/** What is nearest above and below `around`, or else the first items. Edges name items by their places in `cards`. */
export function pictureOf(source: Source, around: string | undefined, reach: number) {
  const { ids, partial, passesBy } = extentOf(source, around, reach);
  const places = new Map(ids.map((id, place) => [id, place]));
  const edges = ids.flatMap((dependent, to) => {
    const sets = source.grounds(dependent);
    const best = LEVELS[levelOfGrounds(sets)];
    return sets.flatMap((members, place) => {
      // Where there are several sets: which this is, and how it and the best of them stand, undrawn members included.
      const alternative = sets.length > 1 ? { place, state: LEVELS[levelOfSet(members)], best } : undefined;
      // A sound pin that passes the centre by says nothing about it.
      return members
        .filter(({ id, state }) => places.has(id) && !(state === "holds" && passesBy?.(id, dependent)))
        .map(({ id, state, inferred }) => ({ from: places.get(id) as number, to, alternative, state, inferred }));
    });
  });
  // Of too many edges, those with news stay, and then the shortest, which leave each item attached.
  const weight = ({ from, to, state }: (typeof edges)[number]): number =>
    state === "changed" || ids[from] === around || ids[to] === around ? 0 : Math.abs(to - from);
  const kept = edges.length > EDGES ? edges.toSorted((a, b) => weight(a) - weight(b)).slice(0, EDGES) : edges;
  return { around, reach, cards: ids.map((id) => cardOf(source, id)), edges: kept, partial: partial || kept !== edges };
}
