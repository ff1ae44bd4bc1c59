import type { Outside } from "../../agent/outside.js";
import type { FileChange } from "../../coding/checkpoints/changes.js";
import type { Checkpoint } from "../../coding/checkpoints/stored.js";
import { safe } from "../../core/platform/terminal.js";
import type { Repair } from "../../index.js";
import { showRepair } from "./repair.js";
import { paint, section, showId, table } from "./text.js";
import { gist, type Items, showTime } from "./wording.js";

export interface Rewound extends Repair {
  readonly outside: readonly Outside[];
  readonly files?: readonly FileChange[];
}

function chanceToUndo({ phase, undoable, reversibleUntil }: Outside): string {
  if (phase !== "done") return paint("yellow", "may have happened");
  if (!reversibleUntil) return "no deadline to undo it";
  return undoable ? `can be undone until ${showTime(reversibleUntil)}` : paint("red", "too late to undo");
}

export function showRewound(items: Items, { outside, files = [], ...repair }: Rewound, most: number): string[] {
  const effects = (shown: readonly Outside[]): string[] =>
    table(shown.map((each) => [showId(each.id), chanceToUndo(each), gist(items.get(each.id) ?? {})]));
  const paths = (shown: readonly FileChange[]): string[] =>
    table(shown.map(({ change, path, why }) => [change, safe(path), why ? paint("dim", `(${why})`) : ""]));
  const those = (isStale: boolean): Outside[] => outside.filter(({ stale }) => stale === isStale);
  return [
    ...showRepair(items, { ...repair, effects: [] }, most),
    ...section("Files", files, paths, most),
    ...section("Done outside, on grounds that no longer hold", those(true), effects, most),
    ...section("Also not taken back", those(false), effects, most),
  ];
}

/** The latest first. */
export function showCheckpoints(items: Items, checkpoints: readonly Checkpoint[], most: number): string[] {
  if (checkpoints.length === 0) return ["There are no checkpoints."];
  const row = ({ name, seq, time, files, prompt }: Checkpoint): string[] => [
    showId(name),
    `seq ${seq}`,
    showTime(time),
    files ? "" : "no files",
    gist((prompt && items.get(prompt)) || {}, 60),
  ];
  return section("Checkpoints", checkpoints.toReversed(), (shown) => table(shown.map(row)), most);
}
