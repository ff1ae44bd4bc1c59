import type { Repair } from "../../index.js";
import { SHORT, section, showId, showStatus, table } from "./text.js";
import { type Items, itemRows } from "./wording.js";

const HEADINGS = {
  reopened: "Reopened",
  uncertain: "Now uncertain",
  restored: "Restored",
  preserved: "Still standing, on other support",
  effects: "Already done, and now stale",
  review: "To review",
} as const;

/** What followed from a write, with each list cut short at `most`. */
export function consequences(items: Items, repair: Repair, most = SHORT): string[] {
  return Object.entries(HEADINGS).flatMap(([list, heading]) =>
    section(heading, repair[list as keyof typeof HEADINGS], (ids) => itemRows(items, ids), most),
  );
}

function changedRows(changed: Repair["changed"]): string[] {
  return table(changed.map(({ id, version, status }) => [showId(id), `v${version}`, showStatus(status)]));
}

/** What a write named, and what followed from it. Each part begins with a blank line. */
export function showRepair(items: Items, repair: Repair, most = SHORT): string[] {
  return [...section("Changed", repair.changed, changedRows, most), ...consequences(items, repair, most)];
}
