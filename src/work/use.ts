import { refuse } from "../model/errors.js";
import { type Item, levelOf, type Pin } from "../model/item.js";
import { quote } from "../model/wording.js";
import { itemAt } from "../reads/items.js";
import type { View } from "../state/view.js";

/** Reads an item for a step, which then relies on the version that it was given. */
export interface UseItem {
  <Data>(item: Item<Data>): Item<Data>;
  <Data = Item["data"]>(id: string): Item<Data>;
}

/** A `use` for the step `id`, and `end`, which gives the pins that it handed out. */
export function tracker(view: View, id: string): { use: UseItem; end: () => Pin[] } {
  const pins = new Map<string, Pin>();
  let isOver = false;
  const use = (wanted: string | Item): Item => {
    if (isOver) refuse("invalid", `${quote(id)} has returned, so it is too late to use an item. Is an await missing?`);
    if (wanted instanceof Promise) refuse("invalid", `${quote(id)} uses a promise. Await it first.`);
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
  const end = (): Pin[] => {
    isOver = true;
    return [...pins.values()];
  };
  return { use: use as UseItem, end };
}
