import type { PackedView } from "../platform/block.js";
import { decode, encode } from "../platform/encoding.js";
import { Journal } from "./journal.js";
import { type Catalogue, Records } from "./records.js";
import { stepBack } from "./undo.js";
import { View } from "./view.js";

/** Raise this when a field of the view, its records or the engine changes. Other layouts are replayed instead. */
const LAYOUT = 31;

/** The parts of a view whose own fields are all that a copy needs. */
function partsOf(view: View): object[] {
  return [...view.engine.parts(), ...view.allColumns, view.indexes, view.tables];
}

function structureOf(view: View) {
  return { layout: LAYOUT, identity: view.identity, seq: view.seq, parts: partsOf(view), ids: view.ids.pack() };
}

type SavedView = ReturnType<typeof structureOf> & { readonly catalogue: Catalogue; readonly mentions: object };

function viewOf({ identity, seq, parts, ids }: SavedView, records: Records): View {
  const view = Object.assign(new View(identity), { seq, records });
  for (const [at, part] of partsOf(view).entries()) Object.assign(part, parts[at]);
  view.ids.unpack(ids);
  return view;
}

export function toSnapshot(view: View): PackedView {
  const { catalogue, blocks } = view.records.pack();
  const saved: SavedView = { ...structureOf(view), catalogue, mentions: view.mentions };
  return { bytes: encode(saved), blocks: [...blocks, view.journal.pack()] };
}

/** The view in a snapshot, unless it is another ledger's, or this release or this Node cannot read it. */
export function fromSnapshot(identity: string, { bytes, blocks }: PackedView): View | undefined {
  let saved: SavedView;
  try {
    saved = decode(bytes) as SavedView;
  } catch {
    return undefined;
  }
  if (saved.layout !== LAYOUT || saved.identity !== identity) return undefined;
  const view = viewOf(saved, Records.unpack(saved.catalogue, blocks));
  Object.assign(view.mentions, saved.mentions);
  view.journal = new Journal(blocks.at(-1));
  return view;
}

/** A copy of a view as it was at a position, if its journal reaches that far. The copy is only to be read. */
export function copyAt(view: View, seq: number): View | undefined {
  const steps = view.journal.between(seq, view.seq);
  if (!steps) return undefined;
  const copy = viewOf(decode(encode(structureOf(view))) as SavedView, view.records.copy());
  for (const inverse of steps) stepBack(copy, inverse);
  return copy;
}
