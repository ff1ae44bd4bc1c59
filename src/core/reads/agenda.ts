import { schedule } from "../engine/order.js";
import type { Authority } from "../model/authority.js";
import { appendTo } from "../model/collections.js";
import type { View } from "../state/view.js";

/** One reopened item. */
export interface AgendaEntry {
  readonly id: string;
  /** Nothing reopened feeds it, or its cycle, from outside. */
  readonly ready: boolean;
  /** The authority that it takes to repair it. */
  readonly needs: Authority;
}

/** Supports first. A new match of a selection counts as a support, since the repair will make it one. */
export function inRepairOrder(view: View, nodes: readonly number[]): ReturnType<typeof schedule> {
  const followers = new Map<number, number[]>();
  for (const node of nodes) {
    for (const breaches of view.indexes.breaches.get(node) ?? []) {
      for (const member of breaches.keys()) appendTo(followers, member, node);
    }
  }
  return schedule(view.engine.graph, Int32Array.from(nodes), followers.size > 0 ? followers : undefined);
}

export function agenda(view: View): readonly AgendaEntry[] {
  const { order, ready } = inRepairOrder(view, view.withStatus("reopened"));
  const entry = (node: number, at: number): AgendaEntry =>
    Object.freeze({ id: view.id(node), ready: ready[at] === 1, needs: view.records.get(node).authority });
  return Object.freeze(Array.from(order, entry));
}
