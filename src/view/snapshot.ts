import { deserialize, serialize } from "node:v8";
import { freeze } from "immer";
import { type PackedRecords, Records } from "./records.js";
import type { Tables } from "./tables.js";
import { View } from "./view.js";

/** Raise this when a field of the view, its records or the engine changes. Other layouts are replayed instead. */
const LAYOUT = 2;

interface Snapshot {
  readonly layout: number;
  readonly identity: string;
  readonly seq: number;
  readonly parts: object[];
  /** As JSON, which parses a million strings several times faster. */
  readonly names: string;
  readonly table: Int32Array<ArrayBuffer>;
  readonly records: PackedRecords;
  readonly tables: Tables;
}

function partsOf(view: View): object[] {
  return [...view.engine.parts(), ...Object.values(view.columns)];
}

export function toSnapshot(view: View): Buffer {
  const { identity, seq, tables, ids } = view;
  const snapshot: Snapshot = {
    ...{ layout: LAYOUT, identity, seq, tables },
    parts: partsOf(view),
    names: JSON.stringify(ids.names),
    table: ids.table,
    records: view.records.pack(),
  };
  return serialize(snapshot);
}

/** The view in a snapshot, unless it is another ledger's, or this release or this Node cannot read it. */
export function fromSnapshot(identity: string, bytes: Buffer): View | undefined {
  let snapshot: Snapshot;
  try {
    snapshot = deserialize(bytes);
  } catch {
    return undefined;
  }
  if (snapshot.layout !== LAYOUT || snapshot.identity !== identity) return undefined;
  const view = new View(identity);
  view.seq = snapshot.seq;
  for (const [at, part] of partsOf(view).entries()) Object.assign(part, snapshot.parts[at]);
  view.ids.names = JSON.parse(snapshot.names);
  view.ids.table = snapshot.table;
  view.records = new Records(snapshot.records);
  Object.assign(view.tables, snapshot.tables);
  for (const proposal of view.tables.proposals.values()) freeze(proposal, true);
  return view;
}
