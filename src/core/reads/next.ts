import { ascending, groupBy, reachableFrom } from "../model/collections.js";
import { isWithdrawn } from "../model/item.js";
import { defined } from "../model/json.js";
import type { View } from "../state/view.js";
import { failures } from "./outstanding.js";

/** Something that was tried for a criterion or a question, and did not meet it. */
export interface Setback {
  readonly id: string;
  /** `failed` is a step that threw, or an effect that did not happen. */
  readonly outcome: "failed" | "withdrawn" | "disputed";
  readonly reason?: string;
}

/** An open criterion or question that comes after nothing which is still open. */
export interface Next {
  readonly id: string;
  readonly failed: readonly Setback[];
}

/**
 * An item that rests on a goal, as a failed attempt at that goal. A reopened item is none, since it may yet prove
 * right.
 */
function setbackOf(view: View, node: number, goal: string): Setback | undefined {
  const { answers, effect, retraction, disputes, swept } = view.records.get(node);
  const id = view.id(node);
  if (effect?.phase === "failed") return defined({ id, outcome: "failed", reason: effect.error });
  if (answers !== goal || swept) return undefined;
  const status = view.status(node);
  if (isWithdrawn(status)) return defined({ id, outcome: "withdrawn", reason: retraction?.reason });
  return status === "disputed" ? defined({ id, outcome: "disputed", reason: disputes?.at(-1)?.reason }) : undefined;
}

/** Those of the `open` criteria and questions whose turn has come, in creation order. */
export function nextOf(view: View, open: readonly number[]): Next[] {
  const ids = new Set(view.idsOf(open));
  const steps = groupBy(failures(view), ({ id }) => view.tables.failures.get(id)?.answers);
  const holdsUp = (predecessor: string, goal: string): boolean => {
    // A goal that has taken another's place has its place in the order too.
    const line = reachableFrom([predecessor], (id) => [view.records.get(view.node(id)).supersededBy ?? id]);
    return [...line].some((id) => id !== goal && ids.has(id));
  };
  const isDue = (node: number): boolean => !view.records.get(node).after?.some((id) => holdsUp(id, view.id(node)));
  return ascending(open.filter(isDue)).map((node) => {
    const id = view.id(node);
    const dependents = ascending(view.engine.graph.dependentsOf(node));
    const failed = [
      ...dependents.flatMap((dependent) => setbackOf(view, dependent, id) ?? []),
      ...(steps.get(id) ?? []).map((step): Setback => ({ id: step.id, outcome: "failed", reason: step.error })),
    ];
    return { id, failed };
  });
}
