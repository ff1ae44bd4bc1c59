import { addTo, removeFrom } from "../model/collections.js";
import type { Selection } from "../model/selection.js";
import { isAlwaysBriefed } from "./matches.js";
import type { ItemRecord } from "./record.js";
import { file, near, unfile } from "./scope-index.js";
import type { View } from "./view.js";

// A watcher is an item that has selections. They are indexed so that a write meets only those that it can match.

const BRIEFS = "briefs";
const keyOf = (kind = "", prefix = ""): string => `${kind} ${prefix}`;

export function indexWatcher({ indexes }: View, node: number, selections: readonly Selection[], isOn: boolean): void {
  const { selectors, prefixLengths, absences } = indexes;
  const [place, note] = isOn ? [file, addTo] : [unfile, removeFrom];
  for (const selection of selections) {
    if ("unless" in selection) note(absences, selection.unless, node);
    else if ("pinned" in selection) place(selectors, BRIEFS, node, selection.scope);
    else {
      const { kind, prefix = "", scope } = selection.all;
      place(selectors, keyOf(kind, prefix), node, scope);
      note(prefixLengths, prefix.length, node);
    }
  }
}

/** The watchers that an item could matter to while it has this record. One may come more than once. */
export function* watchersOf({ indexes }: View, id: string, record: ItemRecord): Generator<number> {
  const { selectors, prefixLengths, absences } = indexes;
  yield* absences.get(id) ?? [];
  if (isAlwaysBriefed(record)) yield* near(selectors, BRIEFS, record.scope);
  for (const length of prefixLengths.keys()) {
    if (length > id.length) continue;
    for (const kind of [record.kind, undefined]) {
      const key = keyOf(kind, id.slice(0, length));
      if (selectors.has(key)) yield* near(selectors, key, record.scope);
    }
  }
}

/** The items that rely on what a brief always holds. */
export function briefReaders({ indexes }: View): Set<number> {
  return new Set(near(indexes.selectors, BRIEFS));
}
