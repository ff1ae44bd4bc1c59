import { schedule } from "../engine/order.js";
import type { Authority } from "../model/authority.js";
import type { View } from "../state/view.js";

/** One reopened item. */
export interface AgendaEntry {
  readonly id: string;
  /** Nothing reopened feeds it, or its cycle, from outside. */
  readonly ready: boolean;
  /** The authority that it takes to repair it. */
  readonly needs: Authority;
}

export function agenda(view: View): readonly AgendaEntry[] {
  const { order, ready } = schedule(view.engine.graph, Int32Array.from(view.withStatus("reopened")));
  const entry = (node: number, at: number): AgendaEntry =>
    Object.freeze({ id: view.id(node), ready: ready[at] === 1, needs: view.records.get(node).authority });
  return Object.freeze(Array.from(order, entry));
}
