import { refuse } from "../model/errors.js";
import { type Item, levelOf, type Pin } from "../model/item.js";
import { quote } from "../model/wording.js";
import { itemAt } from "../view/read/items.js";
import type { View } from "../view/view.js";

/** Reads an item for a step, which then relies on the version that it was given. */
export interface UseItem {
  <Data>(item: Item<Data>): Item<Data>;
  <Data = Item["data"]>(id: string): Item<Data>;
}

/** A `use` for the step `id`, and the pins that it has handed out so far. */
export function tracker(view: View, id: string): { use: UseItem; pins: () => Pin[] } {
  const pins = new Map<string, Pin>();
  const use = (wanted: string | Item): Item => {
    const name = typeof wanted === "string" ? wanted : wanted?.id;
    if (typeof name !== "string" || (typeof wanted !== "string" && !Number.isInteger(wanted.version))) {
      refuse("invalid", "use takes an id, or an item as it was read.");
    }
    if (name === id) refuse("invalid", `${quote(id)} cannot use itself. Its last result is in "previous".`);
    const node = view.node(name);
    const status = view.status(node);
    if (levelOf(status) === 0) refuse("unsupported", `${quote(id)} uses ${quote(name)}, which is ${status}.`);
    const item = typeof wanted === "string" ? itemAt(view, node) : wanted;
    pins.set(`${item.version} ${name}`, { id: name, version: item.version });
    return item;
  };
  return { use: use as UseItem, pins: () => [...pins.values()] };
}
