import type { LedgerView, Repair } from "../../index.js";
import { paint, section, showId } from "./text.js";
import { inColourOf, itemSection } from "./wording.js";

export const PREVIEWED = "Nothing was written. This is what would happen.";

/** What followed from a write. Each part begins with a blank line. */
export const consequences = (view: LedgerView, repair: Repair): string[] => [
  ...itemSection(view, "Reopened", repair.reopened),
  ...itemSection(view, "Now uncertain", repair.uncertain),
  ...itemSection(view, "Restored", repair.restored),
  ...itemSection(view, "Still standing, on other support", repair.preserved),
  ...itemSection(view, "Already done, and now stale", repair.effects),
  ...itemSection(view, "To review", repair.review),
];

/** What a write named, and what followed from it. */
export const showRepair = (view: LedgerView, repair: Repair): string[] => [
  ...section("Changed", repair.changed, ({ id, version, status }) => [showId(id), `v${version}`, inColourOf(status)]),
  ...consequences(view, repair),
];

/** `lists` shows what the commands named too. */
export function showWritten(view: LedgerView, repair: Repair, [heading, ...more]: string[], lists?: boolean): string[] {
  const top = [`${heading}. ${paint("dim", `(seq ${repair.seq})`)}`, ...more];
  if (lists) return [...top, ...showRepair(view, repair)];
  // That an effect is uncertain while it runs, and restored once it is done, is no news to whoever just said so.
  const effects = new Set(
    view.count({ kind: "effect" }) > 0
      ? [...repair.uncertain, ...repair.restored].filter((id) => view.get(id)?.phase)
      : [],
  );
  const [uncertain, restored] = [repair.uncertain, repair.restored].map((ids) => ids.filter((id) => !effects.has(id)));
  return [...top, ...consequences(view, { ...repair, uncertain, restored })];
}
