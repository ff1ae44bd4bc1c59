import { freeze } from "immer";
import { decode, encode } from "./encoding.js";
import type { Blocks } from "./packed.js";
import { Records } from "./records.js";
import type { Tables } from "./tables.js";
import { View } from "./view.js";

/** Raise this when a field of the view, its records or the engine changes. Other layouts are replayed instead. */
const LAYOUT = 9;

interface Snapshot {
  readonly layout: number;
  readonly identity: string;
  readonly seq: number;
  readonly parts: object[];
  /** The ids end to end, since slicing a million strings is several times quicker than parsing them. */
  readonly names: string;
  readonly nameLengths: Int32Array;
  readonly table: Int32Array<ArrayBuffer>;
  readonly records: Blocks;
  readonly tables: Tables;
}

function partsOf(view: View): object[] {
  return [...view.engine.parts(), ...Object.values(view.columns), view.lastEvents, view.indexes];
}

function namesIn({ names, nameLengths }: Snapshot): string[] {
  const sliced = new Array<string>(nameLengths.length);
  for (let node = 0, start = 0; node < sliced.length; start += nameLengths[node++]) {
    sliced[node] = names.slice(start, start + nameLengths[node]);
  }
  return sliced;
}

export function toSnapshot(view: View): Buffer {
  const { identity, seq, tables, ids } = view;
  const snapshot: Snapshot = {
    layout: LAYOUT,
    identity,
    seq,
    tables,
    parts: partsOf(view),
    names: ids.names.join(""),
    nameLengths: new Int32Array(ids.names.map(({ length }) => length)),
    table: ids.table,
    records: view.records.pack(),
  };
  return encode(snapshot);
}

/** The view in a snapshot, unless it is another ledger's, or this release or this Node cannot read it. */
export function fromSnapshot(identity: string, bytes: Buffer): View | undefined {
  let snapshot: Snapshot;
  try {
    snapshot = decode(bytes) as Snapshot;
  } catch {
    return undefined;
  }
  if (snapshot.layout !== LAYOUT || snapshot.identity !== identity) return undefined;
  const view = new View(identity);
  view.seq = snapshot.seq;
  for (const [at, part] of partsOf(view).entries()) Object.assign(part, snapshot.parts[at]);
  view.ids.names = namesIn(snapshot);
  view.ids.table = snapshot.table;
  view.records = new Records(snapshot.records);
  Object.assign(view.tables, snapshot.tables);
  for (const proposal of view.tables.proposals.values()) freeze(proposal, true);
  return view;
}
