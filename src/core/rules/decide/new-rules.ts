// How declared work comes onto the review list for a rule that it could not know, and how it leaves.
import { isPresent } from "../../state/record.js";
import { checkedAt } from "../review.js";
import type { Deciding, Target } from "./context.js";

/** Runs once a transaction's commands are decided. A rule that replaces another reopens that one's work instead. */
export function noteNewRules({ view, draft, emit }: Deciding): void {
  if (view.columns.declared.counts[1] === 0) return;
  const rules = draft.touched().filter((node) => view.records.get(node).force === "must");
  if (rules.length === 0) return;
  const retractions = draft.events.filter((event) => event.type === "retracted");
  const successors = new Set(retractions.filter(({ id }) => view.recordOf(id)?.force).map(({ by }) => by));
  for (const node of rules) {
    const [old, now] = [draft.before.get(node), view.records.get(node)];
    if (now.heard || !isPresent(now) || successors.has(view.id(node))) continue;
    // A rule that was out bound nothing, so putting it back is as good as adding it.
    const isNew = !old || !isPresent(old) || old.force !== "must" || old.scope !== now.scope;
    if (isNew) emit({ type: "reached", name: view.id(node) });
  }
}

/** Someone has looked at an item, with the rules as they had seen them. */
export function noteChecked({ view, draft, seen, emit }: Deciding, { id, node }: Target): void {
  const { newRules, checks } = view.tables;
  if (node >= draft.firstNew || !view.columns.declared.values[node] || newRules.size + checks.size === 0) return;
  const [since, last] = [checkedAt(view, node), checks.get(id)];
  const hasNews = last?.behind
    ? last.at <= seen
    : [...newRules.values()].some(({ seq = 0 }) => seq > since && seq <= seen);
  if (hasNews) emit({ type: "checked", name: id, seq: seen });
}

/** Lists delegated work under rules that have changed. Each comes with the position at which the work knew it. */
export function listForReview(
  { view, emit }: Deciding,
  node: number,
  rules: readonly { id: string; seq: number }[],
): void {
  if (rules.length === 0) return;
  const name = view.id(node);
  const last = view.tables.checks.get(name);
  const open = last?.behind?.filter(({ id }) => (view.tables.reviews.get(id)?.seq ?? 0) < last.at) ?? [];
  const behind = [...new Map([...rules, ...open].map((rule) => [rule.id, rule])).values()];
  emit({ type: "checked", name, seq: last?.seq ?? 0, behind });
}
