import { isWithdrawn } from "../model/item.js";
import { meets, widensWithin } from "../model/scope.js";
import type { Draft } from "../state/draft.js";
import { isPresent, type Version } from "../state/record.js";
import type { View } from "../state/view.js";

/** Whether a rule, as a `must`, applies to an item. */
export function reaches(view: View, rule: Version | undefined, node: number): boolean {
  if (rule?.force !== "must") return false;
  return !rule.scope || !view.columns.scoped.values[node] || meets(rule.scope, view.records.get(node).scope);
}

export function isValidWork(view: View, node: number): boolean {
  return view.status(node) === "valid" && (view.kind(node) === "decision" || view.kind(node) === "artifact");
}

/** Those of `work` that the rule reaches somewhere that it did not as `old`, and that do not rest on it. */
export function newlyReached(view: View, rule: number, old: Version | undefined, work: readonly number[]): number[] {
  const now = view.records.get(rule);
  const isNew = (node: number): boolean =>
    old?.force !== "must" || widensWithin(old.scope, now.scope, view.records.get(node).scope);
  const reached = work.filter((node) => reaches(view, now, node) && isNew(node));
  if (reached.length === 0) return reached;
  const resting = view.engine.graph.downstreamOf([rule]);
  return reached.filter((node) => !resting.has(node));
}

/** The earlier valid work that a new or widened `must` now reaches. No edge can exist yet, so this is advice. */
export function toReview(draft: Draft): number[] {
  const { view, before, firstNew } = draft;
  // A rule that was out bound nothing, so putting it back is as good as adding it.
  const bindingBefore = (node: number): Version | undefined => {
    const old = before.get(node);
    return old && isPresent(old) ? old : undefined;
  };
  const rules = draft.touched().filter((node) => {
    if (view.kind(node) !== "instruction" || isWithdrawn(view.status(node))) return false;
    const [old, now] = [bindingBefore(node), view.records.get(node)];
    return (
      now.force === "must" && (old?.force !== "must" || old.scope !== now.scope) && !draft.successors.has(view.id(node))
    );
  });
  if (rules.length === 0) return rules;

  let work = view.withStatus("valid").filter((node) => node < firstNew && isValidWork(view, node));
  const found = new Set<number>();
  for (const rule of rules) {
    for (const node of newlyReached(view, rule, bindingBefore(rule), work)) found.add(node);
    work = work.filter((node) => !found.has(node));
  }
  return [...found].sort((a, b) => a - b);
}
