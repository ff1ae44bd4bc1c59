import { groupBy } from "../../core/model/collections.js";
import type { Report } from "../evaluate.js";
import type { Point } from "../sweeps.js";
import { type Chart, type Curve, svgOf } from "./chart.js";

const COLOURS = new Map(
  Object.entries({
    "full-history": "#b35900",
    retrieval: "#007a5e",
    temporal: "#6b8e00",
    summary: "#c2185b",
    "event-sourced": "#7b3fa0",
    replan: "#777777",
    reliance: "#002f6c",
    "reliance-noisy": "#1565c0",
    "reliance-extracted": "#0097b2",
    dropped: "#002f6c",
    both: "#1565c0",
    added: "#5c8fd6",
  }),
);

function linesOf(points: readonly Point[], isDashed = (name: string) => !name.startsWith("reliance")): Curve[] {
  const scored = points.filter(({ f1 }) => f1 !== null);
  const byName = groupBy(scored, ({ architecture }) => architecture);
  return Array.from(byName, ([name, own]) => {
    const marks = own.map(({ at, f1, intervals }) => ({ x: at, y: f1 as number, interval: intervals.f1 ?? undefined }));
    return { label: name, points: marks, isDashed: isDashed(name), colour: COLOURS.get(name) ?? "#333333" };
  });
}

/** The sweeps as SVG files, by file name. */
export function plotsOf({ sweeps, note, tasks, maxTokens }: Report): Map<string, string> {
  if (!sweeps) return new Map();
  const notes = [`Means over ${tasks} large tasks. Bands are 95% intervals.`, ...note.split(/(?<=\.) /)];
  const plot = (against: string, axis: string, lines: Curve[], more?: Partial<Chart>) =>
    svgOf({ title: `Repair F1 against ${against}`, axis, lines, notes, scale: Math.log, tick: String, ...more });

  const ends = [0, Math.max(...sweeps.error.map(({ at }) => at))];
  const levels = linesOf(
    sweeps.budget
      .filter(({ architecture, at }) => at === maxTokens && !["reliance", "reliance-noisy"].includes(architecture))
      .flatMap((point) => ends.map((at) => ({ ...point, at }))),
    () => true,
  );
  const errors = linesOf(sweeps.error, () => false).map((line) => ({ ...line, label: `reliance, ${line.label}` }));
  const percent = { scale: (x: number) => x, tick: (x: number) => `${Math.round(x * 100)}%` };
  const errorAxis = "edges dropped or added (dashed lines do not depend on it)";
  const boundariesAxis = "boundaries, for the same amount of work";
  return new Map([
    ["boundaries.svg", plot("the number of boundaries", boundariesAxis, linesOf(sweeps.boundaries))],
    ["handoffs.svg", plot("the depth of a handoff", "handoffs", linesOf(sweeps.handoffs))],
    ["budget.svg", plot("the context budget", "tokens", linesOf(sweeps.budget))],
    ["error.svg", plot("extraction error", errorAxis, [...levels, ...errors], percent)],
  ]);
}
