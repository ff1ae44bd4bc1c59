import type { Supports } from "../model/item.js";
import { link, resize } from "./link.js";
import { publish } from "./publish.js";
import type { ItemRecord } from "./record.js";
import type { Tables } from "./tables.js";
import type { View } from "./view.js";

/** What a transaction replaced, as JSON. */
export interface Inverse {
  readonly seq: number;
  readonly firstNew: number;
  readonly records: readonly (readonly [node: number, old: ItemRecord])[];
  readonly pins: readonly (readonly [node: number, old: Supports])[];
  readonly addedSets: readonly (readonly [node: number, count: number])[];
  readonly rows: readonly (readonly [table: keyof Tables, key: string, old: unknown])[];
}

/** Takes a view's last transaction out of it. `isLinked` says whether the engine has heard of that transaction. */
export function stepBack(
  view: View,
  { seq, firstNew, records, pins, addedSets, rows }: Inverse,
  isLinked = true,
): void {
  for (const [name, key, old] of rows.toReversed()) {
    const table: Map<string, unknown> = view.tables[name];
    if (old === null) table.delete(key);
    else table.set(key, old);
  }
  const undone = new Map<number, ItemRecord>();
  for (const [node, old] of records) {
    undone.set(node, view.records.get(node));
    view.records.set(node, old);
    view.records.lineage(node)?.cutBack(old);
  }
  if (isLinked) {
    const oldPins = new Map(pins);
    // A new item is first made one that is out and has no ties, which takes it out of every index.
    for (let node = firstNew; node < view.size; node++) {
      const { kind, text, authority, version, meaning, stamp } = view.records.get(node);
      undone.set(node, view.records.get(node));
      view.records.set(node, { kind, text, authority, version, meaning, stamp, seq, retraction: stamp });
      oldPins.set(node, []);
    }
    for (const [node, count] of addedSets) {
      view.engine.cutSets(node, count);
      oldPins.set(node, []);
    }
    const [nodes, shortened] = [[...undone.keys()], new Map(addedSets)];
    link(view, nodes, undone, oldPins, (node) => shortened.has(node));
    publish(view, nodes);
  }
  view.ids.truncate(firstNew);
  view.prefixes.truncate(firstNew);
  view.records.truncate(firstNew);
  resize(view);
  view.seq = seq - 1;
}
