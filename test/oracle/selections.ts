import { grounds } from "./order.js";
import { meets } from "./scopes.js";
import { type Entry, type Pin, present, type Selector, type State, type SupportSet, stands } from "./state.js";

export function fits({ kind, prefix = "", scope = {} }: Selector, entry: Entry, said = present(entry)): boolean {
  return (kind ?? entry.kind) === entry.kind && entry.id.startsWith(prefix) && meets(scope, said.scope);
}

export function pinFits(state: State, selector: Selector, { id, version }: Pin): boolean {
  const said = state.get(id)?.versions[version - 1];
  return said !== undefined && fits(selector, state.get(id), said);
}

export const makesRing = (state: State, id: string, dependent: string) =>
  id === dependent || grounds(state, id).has(dependent);

/** Whether a set has a pin only because it was selected. */
export function isOnlySelected(state: State, { selections }: SupportSet, pin: Pin): boolean {
  const alls = selections.filter((selection) => "all" in selection);
  return alls.some(({ all }) => pinFits(state, all, pin)) && !alls.some(({ named }) => named.includes(pin.id));
}

/** The items that make a set's selections untrue, in creation order. */
export function breaches(state: State, owner: Entry, { pins, selections }: SupportSet) {
  return [...state.values()].flatMap((entry) => {
    const added = { id: entry.id, version: entry.versions.length, state: "added" };
    const found = selections.flatMap((selection) => {
      if ("unless" in selection) return selection.unless === entry.id && stands(entry) ? [added] : [];
      const [known] = pins
        .filter((pin) => pin.id === entry.id && pinFits(state, selection.all, pin))
        .sort((a, b) => a.version - b.version);
      if (!fits(selection.all, entry)) return known ? [{ ...known, state: "changed" }] : [];
      return !known && stands(entry) && !makesRing(state, entry.id, owner.id) ? [added] : [];
    });
    return found.slice(-1);
  });
}
