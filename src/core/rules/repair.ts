import type { IntList } from "../engine/arrays.js";
import { inCreationOrder, supportsFirst } from "../engine/order.js";
import { CLEARED, type Repair } from "../model/repair.js";
import type { Draft } from "../state/draft.js";
import { publish } from "../state/publish.js";
import type { View } from "../state/view.js";
import { listedBy } from "./review.js";

const NO_IDS: readonly never[] = Object.freeze([]);

/** Propagates a draft, and says what came of it. `named` adds items that commands named and left as they were. */
export function repairOf(draft: Draft, named: ReadonlySet<number> = new Set()): Repair {
  const { view, firstNew, before } = draft;
  const touched = draft.link();
  const moves = publish(view, touched);
  const isNamed = (node: number): boolean => node >= firstNew || before.has(node) || named.has(node);

  const listed = listedBy(draft, touched);
  for (const node of named) if (node < firstNew && !before.has(node)) touched.push(node);
  if (touched.length > 1) touched.sort((a, b) => a - b);
  const changed = touched.map((node) =>
    Object.freeze({ id: view.id(node), version: view.records.versionNumber(node), status: view.status(node) }),
  );
  if (moves.cleared.length > 0) CLEARED.set(changed, idsOf(view, moves.cleared));

  moves.valid.retain((node) => node < firstNew);
  moves.weakened.retain((node) => !isNamed(node));
  return Object.freeze({
    seq: view.seq,
    changed: Object.freeze(changed),
    reopened: idsOf(view, moves.reopened, supportsFirst),
    uncertain: idsOf(view, moves.uncertain),
    restored: idsOf(view, moves.valid),
    preserved: idsOf(view, moves.weakened),
    effects: idsOf(view, moves.stale),
    review: listed.length > 0 ? Object.freeze(view.idsOf(listed)) : NO_IDS,
  });
}

/** In creation order, unless `reorder` finds another. */
function idsOf(view: View, list: IntList, reorder?: typeof supportsFirst): readonly string[] {
  if (list.length === 0) return NO_IDS;
  inCreationOrder(list, view.size);
  const nodes = reorder?.(view.engine.graph, list) ?? list.values;
  const ids = new Array<string>(list.length);
  for (let at = 0; at < ids.length; at++) ids[at] = view.ids.name(nodes[at]);
  return Object.freeze(ids);
}
