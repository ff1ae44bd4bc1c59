import type { Outside } from "../../agent/outside.js";
import type { FileChange } from "../../coding/checkpoints/changes.js";
import type { Checkpoint } from "../../coding/checkpoints/stored.js";
import type { LedgerView, Repair } from "../../index.js";
import { showRepair } from "./repair.js";
import { paint, safe, section, showId } from "./text.js";
import { gist, showTime } from "./wording.js";

function chanceToUndo({ phase, undoable, reversibleUntil }: Outside): string {
  if (phase !== "done") return paint("yellow", "may have happened");
  if (!reversibleUntil) return "no deadline to undo it";
  return undoable ? `can be undone until ${showTime(reversibleUntil)}` : paint("red", "too late to undo");
}

export function showRewound(
  view: LedgerView,
  repair: Repair & { files?: readonly FileChange[] },
  outside: readonly Outside[],
) {
  const effect = (each: Outside) => [showId(each.id), chanceToUndo(each), gist(view.get(each.id))];
  const file = ({ change, path, why }: FileChange) => [change, safe(path), why ? paint("dim", `(${why})`) : ""];
  const those = (isStale: boolean): Outside[] => outside.filter(({ stale }) => stale === isStale);
  return [
    ...showRepair(view, { ...repair, effects: [] }),
    ...section("Files", repair.files ?? [], file),
    ...section("Done outside, on grounds that no longer hold", those(true), effect),
    ...section("Also not taken back", those(false), effect),
  ];
}

/** The latest first. */
export function showCheckpoints(view: LedgerView, checkpoints: readonly Checkpoint[]): string[] {
  if (checkpoints.length === 0) return ["There are no checkpoints."];
  return section("Checkpoints", checkpoints.toReversed(), ({ name, seq, time, files, prompt = "" }) => {
    return [showId(name), `seq ${seq}`, showTime(time), files ? "" : "no files", gist(view.get(prompt), 60)];
  });
}
