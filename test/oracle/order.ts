import type { State } from "./state.js";

type Members = (id: string) => string[];

export const pinnedIn = (state: State) => (id: string) =>
  state.get(id)?.supports.flatMap(({ pins }) => pins.map((pin) => pin.id)) ?? [];

/** Everything that `id` rests on, however remotely, by way of items in `among`. */
export function grounds(state: State, id: string, among = [...state.keys()], members: Members = pinnedIn(state)) {
  const found = new Set(members(id).filter((member) => among.includes(member)));
  for (const ground of found) for (const member of members(ground)) if (among.includes(member)) found.add(member);
  return found;
}

/** Supports first, a cycle as one, and ties by creation order, in which `ids` must come. */
export function supportsFirst(state: State, ids: string[], members?: Members): { id: string; ready: boolean }[] {
  const beneath = new Map(ids.map((id) => [id, grounds(state, id, ids, members)]));
  const restsOn = (id: string, other: string) => beneath.get(id).has(other);
  const cycleOf = (id: string) => ids.filter((other) => other === id || (restsOn(id, other) && restsOn(other, id)));
  const feeders = (id: string) => ids.filter((other) => restsOn(id, other) && !restsOn(other, id));

  const placed: string[] = [];
  while (placed.length < ids.length) {
    const next = ids.filter((id) => !placed.includes(id) && feeders(id).every((feeder) => placed.includes(feeder)));
    placed.push(...cycleOf(next[0]));
  }
  return placed.map((id) => ({ id, ready: feeders(id).length === 0 }));
}
