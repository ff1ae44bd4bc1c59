import { addTo, countFitting, getOrMake, removeFrom } from "../model/collections.js";
import { isBinding } from "../model/item.js";
import type { Selection } from "../model/selection.js";
import { isAlwaysBriefed } from "./matches.js";
import { readersOf } from "./owners.js";
import type { ItemRecord } from "./record.js";
import { file, near, type ScopeIndex, unfile } from "./scope-index.js";
import type { View } from "./view.js";

/**
 * All of these follow from the records. They are kept so that a write meets only the items that it can affect.
 * A watcher is an item that has selections.
 */
export class Indexes {
  /** Watchers, by what their selectors ask for, and by the length of their prefixes. */
  selectors: ScopeIndex = new Map();
  prefixLengths = new Map<number, Set<number>>();
  /** Watchers, by the id in their `unless`. */
  absences = new Map<string, Set<number>>();
  /** For each set of a watcher that has a breach: the version that it relied on, or `ADDED`, by breaching item. */
  breaches = new Map<number, Map<number, number>[]>();
  /** Instructions and criteria that have a scope, by their kind. */
  scopedRules: ScopeIndex = new Map();
  /** Standing items, by their `about`, and by each id in their `contradicts`. */
  subjects: ScopeIndex = new Map();
  contradictors = new Map<string, Set<number>>();
  /** Items in creation order, by their session, and by each of their `readersOf`. */
  sessions = new Map<string, number[]>();
  owned = new Map<string, number[]>();
  /** When each item expires, and a time before which none does. */
  expiries = new Map<number, number>();
  firstExpiryMs = Number.POSITIVE_INFINITY;
}

/** Files an item under its new record, in place of its old one. Selections and conflicts have functions of their own. */
export function refile(indexes: Indexes, node: number, now: ItemRecord, old?: ItemRecord): void {
  const { kind, scope, expiresAt, expired } = now;
  if (isBinding(kind) && old?.scope) unfile(indexes.scopedRules, kind, node, old.scope);
  if (isBinding(kind) && scope) file(indexes.scopedRules, kind, node, scope);
  relist(indexes.sessions, node, old?.session ? [old.session] : [], now.session ? [now.session] : []);
  relist(indexes.owned, node, old ? readersOf(old) : [], readersOf(now));
  if (old?.expiresAt) indexes.expiries.delete(node);
  if (!expiresAt || expired) return;
  indexes.expiries.set(node, Date.parse(expiresAt));
  indexes.firstExpiryMs = Math.min(indexes.firstExpiryMs, Date.parse(expiresAt));
}

/** Where a node is, or would go, in a list that is in creation order. */
export const placeIn = (nodes: readonly number[], node: number): number =>
  countFitting(nodes.length, (at) => nodes[at] < node);

function relist(lists: Map<string, number[]>, node: number, before: string[], after: string[]): void {
  for (const key of before) {
    const nodes = lists.get(key) as number[];
    if (!after.includes(key)) nodes.splice(placeIn(nodes, node), 1);
    if (nodes.length === 0) lists.delete(key);
  }
  for (const key of after) {
    const nodes = getOrMake(lists, key, () => []);
    if (!before.includes(key)) nodes.splice(placeIn(nodes, node), 0, node);
  }
}

/** The items whose time has come, in creation order. They stay due until a transaction that says so is kept. */
export function dueToExpire(indexes: Indexes, nowMs: number): number[] {
  if (nowMs < indexes.firstExpiryMs) return [];
  const due: number[] = [];
  indexes.firstExpiryMs = Number.POSITIVE_INFINITY;
  indexes.expiries.forEach((atMs, node) => {
    if (atMs <= nowMs) due.push(node);
    if (atMs < indexes.firstExpiryMs) indexes.firstExpiryMs = atMs;
  });
  return due.sort((a, b) => a - b);
}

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
