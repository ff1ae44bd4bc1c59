import { meets } from "./scopes.js";
import { type Entry, present, rank, type State, sameContent, stands } from "./state.js";

function conflict(a: Entry, b: Entry): boolean {
  if (a === b || ![a, b].every((entry) => stands(entry) && entry.kind !== "effect")) return false;
  if (a.contradicts.includes(b.id) || b.contradicts.includes(a.id)) return true;
  const [left, right] = [present(a), present(b)];
  return a.about !== undefined && a.about === b.about && meets(left.scope, right.scope) && !sameContent(left, right);
}

export const rivals = (state: State, entry: Entry) => [...state.values()].filter((other) => conflict(entry, other));

export const losesConflict = (state: State, entry: Entry) =>
  rivals(state, entry).some((rival) => rank(rival.authority) >= rank(entry.authority));

/** The ids in each group of items that rivalries link, sorted. */
export function conflicts(state: State): string[][] {
  const groups = [...state.values()].map((entry) => {
    const group = new Set([entry]);
    for (const member of group) for (const rival of rivals(state, member)) group.add(rival);
    return [...group].map(({ id }) => id).sort();
  });
  return [...new Map(groups.filter((group) => group.length > 1).map((group) => [group[0], group])).values()];
}
