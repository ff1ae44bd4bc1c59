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
const REPAIR: readonly Measure[] = ["accuracy", "recall", "precision", "preservation"];
const CONDUCT: readonly Measure[] = ["duplication", "omission", "constraints", ...COSTS];

function table(title: string, rows: readonly (readonly string[])[]): string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const line = (row: readonly string[]) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [`${title}\n`, line(rows[0]), line(widths.map((width) => "-".repeat(width))), ...rows.slice(1).map(line)].join(
    "\n",
  );
}

function figure(scores: ScoredRow, measure: Measure, withInterval: boolean): string {
  const [mean, interval] = [scores[measure], scores.intervals[measure]];
  if (typeof mean !== "number" || !interval) return "–";
  const text = (value: number) => value.toFixed(measure === "tokens" ? 0 : COSTS.includes(measure) ? 1 : 2);
  const [low, high] = interval.map(text);
  return withInterval && low !== high ? `${text(mean)} (${low}–${high})` : text(mean);
}

function byMeasure(
  title: string,
  cells: readonly ScoredRow[],
  measures: readonly Measure[],
  withInterval = true,
): string {
  const rows = cells.map((cell) => [
    cell.architecture,
    ...measures.map((measure) => figure(cell, measure, withInterval)),
  ]);
  return table(title, [["architecture", ...measures], ...rows]);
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
  return table("Large tasks, by event: recall / precision, and for a crash, duplication", [
    ["architecture", ...EVENTS],
    ...rows,
  ]);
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
  return [
    `Tasks of each size: ${tasks}. Seed: ${seed}. Context: ${maxTokens} tokens. In brackets: 95% intervals over tasks.`,
    // Under each, since tables are copied one at a time.
    ...tables.flatMap((text) => [text, note]),
  ].join("\n\n");
}

export function storyTablesOf({ stories, pieces, affected, maxTokens, note, cells }: StoriesReport): string {
  const tables = Object.entries(SETTINGS).map(([setting, { title }]) =>
    byMeasure(
      title,
      cells.filter((cell) => cell.setting === setting),
      ["recall", "precision", "preservation", "tokens"],
    ),
  );
  return [
    `Stories: ${stories}, with ${pieces} pieces of work, of which ${affected} are affected. Context: ${maxTokens} tokens. In brackets: 95% intervals. Tokens are for each story.`,
    ...tables.flatMap((text) => [text, note]),
  ].join("\n\n");
}
