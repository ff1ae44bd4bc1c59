import type { Checked, Support } from "../../model/commands.js";
import { idOf, isWithdrawn } from "../../model/item.js";
import { isSelection, type Selector } from "../../model/selection.js";
import { selected } from "../../state/matches.js";
import type { View } from "../../state/view.js";
import { setsIn } from "./pins.js";

/** The items that a member of a support set names or selects. An `unless` counts, since its file may have come back. */
function nodesOf(view: View, member: Support, dependent?: number): number[] {
  if (isSelection(member) && "all" in member) return selected(view, member.all as Selector, dependent);
  const id = isSelection(member) ? "unless" in member && member.unless : idOf(member);
  return view.nodesOf(id ? [id] : []);
}

/** The items with probes among these and beneath them. It stops at effects, as a repair does, and at what is `reached`. */
export function probedFrom(view: View, start: readonly number[], reached = new Set<number>()): number[] {
  const probed: number[] = [];
  for (const waiting = [...start]; waiting.length > 0; ) {
    const node = waiting.pop() as number;
    if (reached.has(node) || view.engine.isFixed(node)) continue;
    reached.add(node);
    if (view.columns.probed.values[node] && !isWithdrawn(view.status(node))) probed.push(node);
    for (const member of view.engine.graph.membersOf(node)) waiting.push(member);
    for (const selection of view.records.get(node).selections ?? []) {
      if ("unless" in selection) waiting.push(...view.nodesOf([selection.unless]));
    }
  }
  return probed;
}

/** The ids of the items with probes that an effect would rest on. */
export function probedBeneath({ view }: { view: View }, intent: Checked<"intend">): string[] {
  if (view.columns.probed.counts[1] === 0) return [];
  const own = view.ids.find(intent.id);
  const named = ((setsIn(intent) ?? []).flat() as Support[]).flatMap((member) => nodesOf(view, member, own));
  // A retry out of doubt stands on the first attempt's supports.
  const earlier = own === undefined ? [] : view.engine.graph.membersOf(own);
  return view.idsOf(probedFrom(view, [...named, ...earlier]));
}
