import { isWithdrawn } from "../../model/item.js";
import type { Scope } from "../../model/scope.js";
import { byWording, conflictGroups } from "../../reads/conflicts.js";
import { factsOf, inScope } from "../../reads/items.js";
import { inForce } from "../../reads/outstanding.js";
import type { View } from "../../state/view.js";
import { criterionEntry, entry, HEADINGS, isBlank, ruleEntry, type Section, type Shown } from "./entry.js";

/** What no brief and no summary may leave out. Each node is in one list. */
export type Required = Readonly<Record<"goal" | "rules" | "pinned" | "inDoubt" | "stale", readonly number[]>>;

function earlierWords(view: View, node: number): string | undefined {
  const { meaning } = view.records.get(node);
  return view.records.lineage(node)?.findLast((version) => version.meaning !== meaning)?.text || undefined;
}

function laterWords(view: View, proposal: string, id: string): string[] {
  const commands = view.tables.proposals.get(proposal)?.commands ?? [];
  return commands.flatMap((one) => (one.op === "revise" && one.id === id && one.heard && one.text ? [one.text] : []));
}

export function shownOf(view: View, node: number): Shown {
  const facts = factsOf(view, node);
  return Object.assign(facts, {
    earlierWords: facts.heard && earlierWords(view, node),
    laterWords: facts.proposals?.flatMap((name) => laterWords(view, name, facts.id)),
    rivals: facts.conflictsWith?.map((id) => ({ id, isLater: byWording(view, node, view.node(id)) < 0 })),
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

export function required(view: View, scope: Scope | undefined): Required {
  const { pinned, unsettled, stale } = view.columns;
  const within = (nodes: number[]): number[] => nodes.filter((node) => inScope(view, node, scope));
  const isOnlyPinned = (node: number): boolean =>
    !["instruction", "criterion"].includes(view.kind(node)) && !unsettled.values[node] && !stale.values[node];
  const hasWords = (node: number): boolean => !view.records.get(node).redacted || !isBlank(view.records.get(node));
  return {
    goal: inForce(view, "criterion", scope),
    rules: withRivalsTogether(view, inForce(view, "instruction", scope).filter(hasWords)),
    pinned: within(pinned.where(1)).filter((node) => isOnlyPinned(node) && !isWithdrawn(view.status(node))),
    // What may have happened outside matters in every scope.
    inDoubt: unsettled.where(1),
    stale: stale.where(1),
  };
}

export function sectionOf(view: View, name: keyof Required, nodes: readonly number[]): Section {
  const line = name === "rules" ? ruleEntry : name === "goal" ? criterionEntry : entry;
  // An effect's input and result can be large, and are not part of its wording.
  return [HEADINGS[name], nodes.map((node) => line({ ...shownOf(view, node), input: undefined, result: undefined }))];
}
