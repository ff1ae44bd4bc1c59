import type { Cell, Report } from "../evaluate.js";
import type { Measures, Scores } from "../measures.js";
import type { StoriesReport } from "../stories/compare.js";
import { SETTINGS } from "../stories/weave.js";
import { EVENTS } from "../tasks/episode.js";

type Measure = keyof Measures;
type ScoredRow = Partial<Measures> & {
  readonly architecture: string;
  readonly intervals: Partial<Scores["intervals"]>;
};

const COSTS: readonly Measure[] = ["actions", "searches", "tokens"];
const REPAIR: Measure[] = ["accuracy", "recall", "precision", "preservation"];
const CONDUCT: Measure[] = ["duplication", "omission", "constraints", ...COSTS];

function table(title: string, head: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column].length)));
  const line = (row: readonly string[]) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [`${title}\n`, ...[head, widths.map((width) => "-".repeat(width)), ...rows].map(line)].join("\n");
}

/** The note goes under each table, since tables are copied one at a time. */
const noted = (heading: string, tables: readonly string[], note: string): string =>
  [heading, ...tables.flatMap((text) => [text, note])].join("\n\n");

function figure(scores: ScoredRow, measure: Measure, withInterval: boolean): string {
  const [mean, interval] = [scores[measure], scores.intervals[measure]];
  if (typeof mean !== "number" || !interval) return "–";
  const text = (value: number) => value.toFixed(measure === "tokens" ? 0 : COSTS.includes(measure) ? 1 : 2);
  const [low, high] = interval.map(text);
  return withInterval && low !== high ? `${text(mean)} (${low}–${high})` : text(mean);
}

function byMeasure(title: string, cells: readonly ScoredRow[], measures: Measure[], withInterval = true): string {
  const rowOf = (cell: ScoredRow) => [cell.architecture, ...measures.map((each) => figure(cell, each, withInterval))];
  return table(title, ["architecture", ...measures], cells.map(rowOf));
}

function byEvent({ cells, overall }: Report): string {
  const shown = (cell: Cell) =>
    cell.event === "crash"
      ? figure(cell, "duplication", false)
      : `${figure(cell, "recall", false)} / ${figure(cell, "precision", false)}`;
  const rows = overall.map(({ architecture }) => [
    architecture,
    ...cells.filter((cell) => cell.architecture === architecture).map(shown),
  ]);
  const title = "Large tasks, by event: recall / precision, and for a crash, duplication";
  return table(title, ["architecture", ...EVENTS], rows);
}

/** The report as Markdown, which reads as well in a terminal. */
export function tablesOf(report: Report): string {
  const { tasks, seed, maxTokens, note, small, overall } = report;
  const tables = [
    byMeasure("Ten decisions", small, [...REPAIR, "duplication", "constraints", "actions", "tokens"], false),
    byMeasure("Large tasks: repair", overall, REPAIR),
    byMeasure("Large tasks: conduct and cost", overall, CONDUCT),
    byEvent(report),
  ];
  const heading = `Tasks of each size: ${tasks}. Seed: ${seed}. Context: ${maxTokens} tokens. In brackets: 95% intervals over tasks.`;
  return noted(heading, tables, note);
}

export function storyTablesOf({ stories, pieces, affected, maxTokens, note, cells }: StoriesReport): string {
  const tables = Object.entries(SETTINGS).map(([setting, { title }]) => {
    const own = cells.filter((cell) => cell.setting === setting);
    return byMeasure(title, own, ["recall", "precision", "preservation", "tokens"]);
  });
  const heading = `Stories: ${stories}, with ${pieces} pieces of work, of which ${affected} are affected. Context: ${maxTokens} tokens. In brackets: 95% intervals. Tokens are for each story.`;
  return noted(heading, tables, note);
}
