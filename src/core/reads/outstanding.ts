import { isWithdrawn, type Kind } from "../model/item.js";
import type { Scope } from "../model/scope.js";
import { addAmounts } from "../rules/evolve/tables.js";
import { sortedRows } from "../state/tables.js";
import type { View } from "../state/view.js";

/** What has been spent under one name. `limit` and `left` are `null` while it has no cap. */
export interface Budget {
  readonly name: string;
  readonly limit: number | null;
  readonly spent: number;
  readonly left: number | null;
}

/** A step that threw, and has not succeeded since. */
export interface Failure {
  readonly id: string;
  readonly error: string;
  readonly time: string;
  readonly attempts: number;
}

/** A probe that may be watching less than its author meant. */
export interface Warning {
  readonly id: string;
  readonly message: string;
}

/** Items of a kind that nobody has retracted or superseded. Doubt never lifts a rule. */
export function inForce(view: View, kind: Kind, scope?: Scope): number[] {
  return (kind === "instruction" || kind === "criterion" ? view.rulesFor(kind, scope) : view.ofKind(kind)).filter(
    (node) => !isWithdrawn(view.status(node)),
  );
}

/** The criteria or questions that no valid item answers. */
export function unanswered(view: View, kind: "criterion" | "question"): number[] {
  const { answering } = view.columns;
  const isAnswered = (node: number): boolean =>
    view.engine.graph.dependentsOf(node).some((answer) => {
      if (!answering.values[answer] || view.records.get(answer).answers !== view.id(node)) return false;
      // An effect stays valid when what it answered has changed.
      return view.status(answer) === "valid" && view.engine.support(answer) === 2;
    });
  return inForce(view, kind).filter((node) => !isAnswered(node));
}

export function budgets(view: View): Budget[] {
  return sortedRows(view.tables.budgets).map(([name, { limit = null, spent }]) => ({
    name,
    limit,
    spent,
    left: limit === null ? null : Math.max(0, addAmounts(limit, -spent)),
  }));
}

export function failures(view: View): Failure[] {
  return sortedRows(view.tables.failures).flatMap(([id, { error, time, attempts }]) => {
    const node = view.ids.find(id);
    const { retraction, rewound } = node === undefined ? {} : view.records.get(node);
    const isAskedForAgain = rewound && time >= (retraction?.time ?? "");
    return node !== undefined && isWithdrawn(view.status(node)) && !isAskedForAgain
      ? []
      : [{ id, error, time, attempts }];
  });
}

export function warnings(view: View): Warning[] {
  return sortedRows(view.tables.probes).flatMap(([id, { warning }]) => {
    const node = view.ids.find(id);
    return warning === undefined || node === undefined || isWithdrawn(view.status(node))
      ? []
      : [{ id, message: warning }];
  });
}
