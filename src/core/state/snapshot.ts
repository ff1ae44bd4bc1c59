import type { Fill, PackedView } from "../platform/block.js";
import { decode, encode } from "../platform/encoding.js";
import { Journal } from "./journal.js";
import { readOnDemand } from "./on-demand.js";
import type { Catalogue } from "./records.js";
import { stepBack } from "./undo.js";
import { View } from "./view.js";

/** Raise this when a field of the view, its records or the engine changes. Other layouts are replayed instead. */
const LAYOUT = 32;

/** The parts of a view whose own fields are all that a copy needs. */
function partsOf(view: View): object[] {
  return [...view.engine.parts(), ...view.allColumns, view.ids, view.indexes, view.tables];
}

function structureOf(view: View) {
  view.readWhole?.();
  view.ids.pack();
  return { layout: LAYOUT, identity: view.identity, seq: view.seq, parts: partsOf(view) };
}

type SavedView = ReturnType<typeof structureOf> & { readonly catalogue: Catalogue; readonly mentions: object };

function viewOf({ identity, seq, parts }: SavedView): View {
  const view = Object.assign(new View(identity), { seq });
  for (const [at, part] of partsOf(view).entries()) Object.assign(part, parts[at]);
  view.ids.unpack();
  return view;
}

export function toSnapshot(view: View): PackedView {
  const structure = structureOf(view);
  const { catalogue, blocks } = view.records.pack();
  const saved: SavedView = { ...structure, catalogue, mentions: view.mentions };
  return { bytes: encode(saved), blocks: [...blocks, view.journal.pack()] };
}

/** The view in a snapshot, unless it is another ledger's, or this release or this Node cannot read it. */
export function fromSnapshot(identity: string, packed: PackedView): View | undefined {
  try {
    const saved = decode(packed.bytes, packed.fill) as SavedView;
    return saved.layout === LAYOUT && saved.identity === identity ? restored(saved, packed) : undefined;
  } catch {
    return undefined;
  }
}

function restored(saved: SavedView, { blocks, fill }: PackedView): View {
  const view = viewOf(saved);
  view.records.versions = saved.catalogue.versions;
  // Until this has run, every array is blank.
  if (fill) {
    const read: Fill = (start, end) => view.records.reading(() => fill(start, end));
    view.readWhole = readOnDemand([...view.engine.parts(), view.ids, view.records, view.lastEvents], read);
  }
  Object.assign(view.mentions, saved.mentions);
  view.records.unpack(saved.catalogue, blocks);
  view.journal = new Journal(blocks.at(-1));
  return view;
}

/** A copy of a view as it was at a position, if its journal reaches that far. The copy is only to be read. */
export function copyAt(view: View, seq: number): View | undefined {
  const steps = view.journal.between(seq, view.seq);
  if (!steps) return undefined;
  const copy = viewOf(decode(encode(structureOf(view))) as SavedView);
  copy.records = view.records.copy();
  for (const inverse of steps) stepBack(copy, inverse);
  return copy;
}
