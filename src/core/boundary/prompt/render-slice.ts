import { asRead } from "../../model/errors.js";
import { isBinding, isErased, isWithdrawn, levelOf } from "../../model/item.js";
import { type CarriedItem, parseSlice, type Slice } from "../../model/slice.js";
import { criterionEntry, entry, HEADINGS, nameOf, page, ruleEntry, type Shown, unbroken, whereOf } from "./entry.js";

function groupOf(item: Shown): string {
  const { kind, status, phase, stale } = item;
  if (phase === "running" || phase === "in-doubt") return "inDoubt";
  if (phase === "done") return stale ? "stale" : "done";
  if (isWithdrawn(status) || status === "gone" || (kind === "instruction" && isErased({ ...item, redacted: true })))
    return "out";
  if (isBinding(kind)) return kind;
  if (levelOf(status) === 0) return "reopened";
  return kind === "assumption" ? kind : "context";
}

const outEntry = ({ id, version, status, phase }: Shown): string =>
  `- [${nameOf(id)} v${version}] is ${phase ?? (status === "valid" ? "redacted" : status)}`;

/** The items, each with its rivals named, and followed by them. */
function withRivals(items: readonly CarriedItem[]): Shown[] {
  const byId = new Map(items.map((item) => [item.id, item]));
  const together = new Set(
    items.flatMap((item) => [item, ...(item.conflictsWith ?? []).flatMap((id) => byId.get(id) ?? [])]),
  );
  const place = new Map(items.map(({ id }, at) => [id, at]));
  const isLater = (rival: CarriedItem, { id, saidAt = 0 }: CarriedItem): boolean =>
    ((rival.saidAt ?? 0) - saidAt || (place.get(rival.id) ?? 0) - (place.get(id) ?? 0)) > 0;
  return Array.from(together, (item) => {
    const rivals = item.conflictsWith?.map((id) => {
      const rival = byId.get(id);
      return { id, isLater: rival && isLater(rival, item) };
    });
    return { ...item, rivals };
  });
}

/** The prompt for the agent that receives a slice. A damaged slice is refused. */
export function renderSlice(given: Slice): string {
  const { task, scope, budget, items, for: named, review = [] } = asRead(() => parseSlice(given));
  const shown = withRivals(items);
  const lines = (group: string, line: (item: Shown) => string = (item) => entry(item)): string[] =>
    shown.filter((item) => groupOf(item) === group).map(line);
  const where = whereOf(scope);
  const goal = [
    task && `- Your task: ${unbroken(task)}`,
    where && `- It applies where ${where}.`,
    named.length > 0 ? `- It is about ${named.map(nameOf).join(", ")}.` : "",
  ];
  const order = items.flatMap(({ id, after, status }) =>
    after?.length && !isWithdrawn(status) ? `- ${nameOf(id)} is best taken after ${after.map(nameOf).join(", ")}.` : [],
  );
  return page([
    [HEADINGS.goal, [...goal.filter(Boolean), ...lines("criterion", criterionEntry)]],
    [HEADINGS.rules, lines("instruction", ruleEntry)],
    ["## Assumptions (not established; say so if you build on one)", lines("assumption")],
    ["## Context", lines("context")],
    ["## Reopened (do not build on these)", lines("reopened")],
    [HEADINGS.review, review.map((id) => `- ${nameOf(id)}`)],
    ["## No longer holds", lines("out", outEntry)],
    [HEADINGS.inDoubt, lines("inDoubt")],
    [HEADINGS.stale, lines("stale")],
    [HEADINGS.done, lines("done")],
    ["## Order (a suggestion; any order is allowed)", order],
    [HEADINGS.budgets, Object.entries(budget).map(([name, share]) => `- ${nameOf(name)}: you may spend ${share}`)],
  ]);
}
