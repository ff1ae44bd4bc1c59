import { isBinding, isErased, isWithdrawn } from "../../model/item.js";
import { defined } from "../../model/json.js";
import type { Audience } from "../../reads/audience.js";
import { byWording, conflictGroups } from "../../reads/conflicts.js";
import { factsOf } from "../../reads/items.js";
import { inForce } from "../../reads/outstanding.js";
import type { View } from "../../state/view.js";
import { criterionEntry, entry, ruleEntry, type Shown } from "./entry.js";

/** What no brief and no summary may leave out. Each node is in one list. */
export type RequiredNodes = Readonly<Record<"goal" | "rules" | "pinned" | "inDoubt" | "stale", readonly number[]>>;

function earlierWords(view: View, node: number): string | undefined {
  const { meaning } = view.records.get(node);
  return view.records.lineage(node)?.findLast((version) => version.meaning !== meaning)?.text || undefined;
}

export function shownOf(view: View, audience: Audience, node: number): Shown {
  const facts = factsOf(view, node);
  return Object.assign(facts, {
    earlierWords: facts.heard && earlierWords(view, node),
    disputes: facts.disputes?.map((each) => defined({ ...each, reason: audience.reasonIn(each) })),
    rivals: facts.conflictsWith
      ?.filter(audience.knows)
      .map((id) => ({ id, isLater: byWording(view, node, view.node(id)) < 0 })),
  });
}

/** The rules of a conflict stand where the first of them would, with the latest wording last. */
function withRivalsTogether(view: View, rules: number[]): number[] {
  if (!rules.some((rule) => view.columns.conflict.values[rule])) return rules;
  const groupOf = new Map(conflictGroups(view).flatMap((group) => group.map((node) => [node, group] as const)));
  const left = new Set(rules);
  return rules.flatMap((rule) =>
    left.has(rule) ? (groupOf.get(rule) ?? [rule]).filter((node) => left.delete(node)) : [],
  );
}

export function required(view: View, audience: Audience): RequiredNodes {
  const { scope, sees } = audience;
  const { pinned, unsettled, stale } = view.columns;
  const isOnlyPinned = (node: number): boolean =>
    !isBinding(view.kind(node)) && !unsettled.values[node] && !stale.values[node];
  const hasWords = (node: number): boolean => !isErased(view.records.get(node));
  return {
    goal: inForce(view, "criterion", scope).filter(sees),
    rules: withRivalsTogether(view, inForce(view, "instruction", scope).filter(sees).filter(hasWords)),
    pinned: audience.where(pinned).filter((node) => isOnlyPinned(node) && !isWithdrawn(view.status(node))),
    inDoubt: audience.where(unsettled),
    stale: audience.where(stale),
  };
}

export function requiredLine(view: View, audience: Audience, name: keyof RequiredNodes, node: number): string {
  const line = name === "rules" ? ruleEntry : name === "goal" ? criterionEntry : entry;
  // An effect's input and result can be large, and are not part of its wording.
  return line({ ...shownOf(view, audience, node), input: undefined, result: undefined });
}
