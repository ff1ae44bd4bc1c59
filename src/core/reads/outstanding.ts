import { appendTo } from "../model/collections.js";
import { isBinding, isWithdrawn, type Kind } from "../model/item.js";
import { digest } from "../model/json.js";
import { adviceOnReruns, restlessNames } from "../model/reruns.js";
import type { Scope } from "../model/scope.js";
import { addAmounts } from "../rules/evolve/tables.js";
import { Ancestry } from "../state/ancestry.js";
import { sortedRows } from "../state/tables.js";
import type { View } from "../state/view.js";

/** What has been spent under one name. `limit` and `left` are `null` while it has no cap. */
export interface Budget {
  readonly name: string;
  readonly limit: number | null;
  readonly spent: number;
  readonly left: number | null;
}

/** A step that threw or an effect that did not happen, and has not succeeded since. */
export interface Failure {
  readonly id: string;
  readonly error: string;
  readonly time: string;
  readonly attempts: number;
}

/** A probe that may be watching less than its author meant, or a step that one name keeps rerunning. */
export interface Warning {
  readonly id: string;
  readonly message: string;
}

/**
 * A step or an effect that failed, a step whose first run has not ended, a criterion that is met on an empty tree, or
 * the proposal of a put that was held back because it would undo a correction.
 */
export interface Blocker {
  readonly id: string;
  readonly cause: "failed" | "unfinished" | "watches-nothing" | "held-put";
}

/** Items of a kind that nobody has retracted or superseded. Doubt never lifts a rule. */
export function inForce(view: View, kind: Kind, scope?: Scope): number[] {
  const nodes = isBinding(kind) ? view.rulesFor(kind, scope) : view.ofKind(kind);
  return nodes.filter((node) => !isWithdrawn(view.status(node)));
}

const isLifted = (view: View, id: string): boolean => view.nodesOf([id]).some((node) => isWithdrawn(view.status(node)));

function answersTo(view: View, node: number): number[] {
  const { answering } = view.columns;
  return view.engine.graph.dependentsOf(node).filter((answer) => {
    if (!answering.values[answer] || view.records.get(answer).answers !== view.id(node)) return false;
    // An effect stays valid when what it answered has changed.
    return view.status(answer) === "valid" && view.engine.support(answer) === 2;
  });
}

/** The criteria or questions that no valid item answers. */
export function unanswered(view: View, kind: "criterion" | "question"): number[] {
  return inForce(view, kind).filter((node) => answersTo(view, node).length === 0);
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
    const { retraction, rewound, effect } = view.recordOf(id) ?? {};
    const isAskedForAgain = rewound && time >= (retraction?.time ?? "");
    return isLifted(view, id) && !isAskedForAgain && !effect ? [] : { id, error, time, attempts };
  });
}

/** What holds up `complete`, and is in no other list of an overview. */
export function blockers(view: View): Blocker[] {
  const { failures: rows, leases, proposals } = view.tables;
  const isFirstRun = (id: string): boolean => view.ids.find(id) === undefined && !rows.get(id)?.blocking;
  const failed = failures(view).flatMap(({ id }) => (rows.get(id)?.blocking ? id : []));
  const unfinished = sortedRows(leases).flatMap(([id, { step }]) => (step && isFirstRun(id) ? id : []));
  return [
    ...failed.map((id): Blocker => ({ id, cause: "failed" })),
    ...unfinished.map((id): Blocker => ({ id, cause: "unfinished" })),
    ...metOnNothing(view).map((node): Blocker => ({ id: view.id(node), cause: "watches-nothing" })),
    ...sortedRows(proposals).flatMap(([id, { held }]): Blocker[] => (held ? [{ id, cause: "held-put" }] : [])),
  ];
}

/** The criteria whose answers all rest on a tree that has no files, so that no edit could reopen them. */
function metOnNothing(view: View): number[] {
  const isEmptyTree = (node: number): boolean => {
    const { probe, fingerprint } = view.records.get(node);
    return probe?.type === "tree" && fingerprint?.startsWith(digest([])) === true;
  };
  // Most probes have nothing resting on them, and their records need not be read.
  const isInUse = (node: number) => view.columns.answering.values[node] || view.engine.graph.dependentsOf(node).length;
  const empty = view.columns.probed.where(1).filter((node) => isInUse(node) && isEmptyTree(node));
  const ancestry = new Ancestry(view.engine.graph);
  return (empty.length > 0 ? inForce(view, "criterion") : []).filter((criterion) => {
    const answers = answersTo(view, criterion);
    return answers.length > 0 && answers.every((answer) => empty.some((tree) => ancestry.restsOn(answer, tree)));
  });
}

export function warnings(view: View): Warning[] {
  const ofProbes = sortedRows(view.tables.probes).flatMap(([id, { warning }]) =>
    warning === undefined || !view.recordOf(id) || isLifted(view, id) ? [] : { id, message: warning },
  );
  // One for each name, however many steps close over it.
  const rerunBy = new Map<string, string[]>();
  for (const [id] of sortedRows(view.tables.restless)) {
    if (!isLifted(view, id)) for (const name of restlessNames(view.recordOf(id)?.step)) appendTo(rerunBy, name, id);
  }
  return [...ofProbes, ...Array.from(rerunBy, ([name, ids]) => ({ id: ids[0], message: adviceOnReruns(ids, name) }))];
}
