import { asRead } from "../../model/errors.js";
import { isWithdrawn, levelOf } from "../../model/item.js";
import { parseSlice, type Slice } from "../slice/format.js";
import { criterionEntry, entry, HEADINGS, nameOf, oneLine, page, ruleEntry, whereOf } from "./entry.js";

type Carried = Slice["items"][number];

function groupOf({ kind, status, phase, stale }: Carried): string {
  if (phase === "running" || phase === "in-doubt") return "inDoubt";
  if (phase === "done") return stale ? "stale" : "done";
  if (isWithdrawn(status) || status === "gone") return "out";
  if (kind === "instruction" || kind === "criterion") return kind;
  if (levelOf(status) === 0) return "reopened";
  return kind === "assumption" ? kind : "context";
}

/** The prompt for the agent that receives a slice. A damaged slice is refused. */
export function renderSlice(given: Slice): string {
  const { task, scope, budget, items, for: named } = asRead(() => parseSlice(given));
  const lines = (group: string, line: (item: Carried) => string = (item) => entry(item)): string[] =>
    items.filter((item) => groupOf(item) === group).map(line);
  const where = whereOf(scope);
  const goal = [
    task && `- Your task: ${oneLine(task)}`,
    where && `- It applies where ${where}.`,
    named.length > 0 ? `- It is about ${named.map(nameOf).join(", ")}.` : "",
  ];
  return page([
    [HEADINGS.goal, [...goal.filter(Boolean), ...lines("criterion", criterionEntry)]],
    [HEADINGS.rules, lines("instruction", ruleEntry)],
    ["## Assumptions (not established; say so if you build on one)", lines("assumption")],
    ["## Context", lines("context")],
    ["## Reopened (do not build on these)", lines("reopened")],
    [
      "## No longer holds",
      lines("out", ({ id, version, status, phase }) => `- [${nameOf(id)} v${version}] is ${phase ?? status}`),
    ],
    [HEADINGS.inDoubt, lines("inDoubt")],
    [HEADINGS.stale, lines("stale")],
    [HEADINGS.done, lines("done")],
    [HEADINGS.budgets, Object.entries(budget).map(([name, share]) => `- ${nameOf(name)}: you may spend ${share}`)],
  ]);
}
