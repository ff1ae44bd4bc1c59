import type { Repair } from "../model/repair.js";
import type { Tracing } from "../platform/tracing.js";
import type { View } from "../state/view.js";

export const MOST_IDS = 20;

/** Makes a span of a write that had consequences. That an effect begins and ends is none: it has a span already. */
export function traceChange(tracing: Tracing, view: View, repair: Repair): void {
  const named = new Set(repair.changed.map(({ id }) => id));
  const isNews = (id: string): boolean => !named.has(id) || view.kind(view.node(id)) !== "effect";
  const { seq, reopened, preserved, effects: stale } = repair;
  const lists = {
    reopened,
    uncertain: repair.uncertain.filter(isNews),
    restored: repair.restored.filter(isNews),
    preserved,
    stale,
  };
  if (Object.values(lists).every((ids) => ids.length === 0)) return;
  void tracing.during("change", async (span) => {
    span?.note({ seq, changed_ids: [...named].slice(0, MOST_IDS), reopened_ids: reopened.slice(0, MOST_IDS) });
    span?.note(Object.fromEntries(Object.entries(lists).map(([name, ids]) => [name, ids.length])));
  });
}
