import type { Fill, PackedView } from "../platform/block.js";
import { decode, encode } from "../platform/encoding.js";
import { Journal } from "./journal.js";
import { readOnDemand } from "./on-demand.js";
import type { Catalogue } from "./records.js";
import { stepBack } from "./undo.js";
import { View } from "./view.js";

/** Raise this when a field of the view, its records or the engine changes. Other layouts are replayed instead. */
const LAYOUT = 35;

/** The parts of a view whose own fields are all that a copy needs. */
function partsOf(view: View): object[] {
  return [...view.engine.parts(), ...view.allColumns, view.ids, view.indexes, view.tables];
}

/** What goes into a snapshot's bytes, and the blocks of its ids. */
function structureOf(view: View) {
  view.readWhole?.();
  const rolls = view.ids.pack();
  return { rolls, structure: { layout: LAYOUT, identity: view.identity, seq: view.seq, parts: partsOf(view) } };
}

type Structure = ReturnType<typeof structureOf>["structure"];
type SavedView = Structure & { readonly catalogue: Catalogue; readonly mentions: object };

function viewOf({ identity, seq, parts }: Structure): View {
  const view = Object.assign(new View(identity), { seq });
  for (const [at, part] of partsOf(view).entries()) Object.assign(part, parts[at]);
  return view;
}

export function toSnapshot(view: View): PackedView {
  const { rolls, structure } = structureOf(view);
  const { catalogue, blocks } = view.records.pack();
  const saved: SavedView = { ...structure, catalogue, mentions: view.mentions };
  return { bytes: encode(saved), blocks: rolls.concat(blocks, view.journal.pack()) };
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
  const left = [...blocks];
  view.ids.unpack(left, (block) => view.records.reading(() => block.bytes()));
  view.records.unpack(saved.catalogue, left);
  view.journal = new Journal(blocks.at(-1));
  return view;
}

/** A copy of a view as it was at a position, if its journal reaches that far. The copy is only to be read. */
export function copyAt(view: View, seq: number): View | undefined {
  const steps = view.journal.between(seq, view.seq);
  if (!steps) return undefined;
  const { rolls, structure } = structureOf(view);
  const copy = viewOf(decode(encode(structure)) as Structure);
  copy.ids.unpack(rolls);
  copy.records = view.records.copy();
  for (const inverse of steps) stepBack(copy, inverse);
  return copy;
}
