import type { Supports } from "../model/item.js";
import { link, resize } from "./link.js";
import { publish } from "./publish.js";
import type { ItemRecord } from "./record.js";
import type { Rows } from "./tables.js";
import type { View } from "./view.js";

/** What a committed transaction replaced, as JSON. */
export interface Undoing {
  readonly seq: number;
  readonly firstNew: number;
  readonly records: readonly (readonly [node: number, old: ItemRecord])[];
  readonly pins: readonly (readonly [node: number, old: Supports])[];
  readonly addedSets: readonly (readonly [node: number, count: number])[];
  /** An older item, once for each new version. */
  readonly revised: readonly number[];
  readonly rows: readonly (readonly [table: keyof Rows, key: string, old: object | string | true | null])[];
}

/** Gives older items their records back, and removes the new ones. `ties` is absent if the engine never heard of the change. */
export function putBack(
  view: View,
  firstNew: number,
  before: Iterable<readonly [number, ItemRecord]>,
  ties?: { readonly pins: Map<number, Supports>; readonly cut: Iterable<number> },
): void {
  const undone = new Map<number, ItemRecord>();
  for (const [node, record] of before) {
    undone.set(node, view.records.get(node));
    view.records.set(node, record);
  }
  if (ties) {
    // A new item is first made one that is out and has no ties, which takes it out of every index.
    for (let node = firstNew; node < view.size; node++) {
      const { kind, text, authority, version, meaning, stamp, seq } = view.records.get(node);
      undone.set(node, view.records.get(node));
      view.records.set(node, { kind, text, authority, version, meaning, stamp, seq, retraction: stamp });
      ties.pins.set(node, []);
    }
    const nodes = [...undone.keys()];
    link(view, nodes, undone, ties.pins, new Map([...ties.cut].map((node) => [node, []])));
    publish(view, nodes);
  }
  view.ids.truncate(firstNew);
  view.prefixes.truncate(firstNew);
  view.records.truncate(firstNew);
  resize(view);
}

/** Takes a view's last transaction out of it. This is for copies: the journal and the mentions are left as they are. */
export function stepBack(view: View, { seq, firstNew, records, pins, addedSets, revised, rows }: Undoing): void {
  for (const [name, key, old] of rows.toReversed()) {
    const table = view.tables[name] as Map<string, unknown>;
    if (old === null) table.delete(key);
    else table.set(key, old);
  }
  for (const node of revised) {
    const lineage = view.records.lineage(node);
    lineage?.pop();
    view.records.setLineage(node, lineage);
  }
  const oldPins = new Map(pins);
  for (const [node, count] of addedSets) oldPins.set(node, view.pins(node).slice(0, -count));
  putBack(view, firstNew, records, { pins: oldPins, cut: [] });
  view.seq = seq - 1;
}
