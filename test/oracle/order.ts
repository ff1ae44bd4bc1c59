import { find, type State } from "./state.js";

/** Everything that `id` rests on, however remotely, by way of items in `among`. */
export function grounds(state: State, id: string, among = [...state.keys()]): Set<string> {
  const members = (of: string) => find(state, of).supports.flatMap((set) => set.map((pin) => pin.id));
  const found = new Set(members(id).filter((member) => among.includes(member)));
  for (const ground of found) for (const member of members(ground)) if (among.includes(member)) found.add(member);
  return found;
}

/** Supports first, a cycle as one, and ties by creation order, in which `ids` must come. */
export function supportsFirst(state: State, ids: string[]): { id: string; ready: boolean }[] {
  const restsOn = (id: string, other: string) => grounds(state, id, ids).has(other);
  const cycleOf = (id: string) => ids.filter((other) => other === id || (restsOn(id, other) && restsOn(other, id)));
  const feeders = (id: string) => ids.filter((other) => restsOn(id, other) && !restsOn(other, id));

  const placed: string[] = [];
  while (placed.length < ids.length) {
    const next = ids.filter((id) => !placed.includes(id) && feeders(id).every((feeder) => placed.includes(feeder)));
    placed.push(...cycleOf(next[0]));
  }
  return placed.map((id) => ({ id, ready: feeders(id).length === 0 }));
}
