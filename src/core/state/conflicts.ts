import { outranks } from "../model/authority.js";
import { addTo, appendTo, ascending, getOrMake, removeFrom } from "../model/collections.js";
import { digest } from "../model/json.js";
import { isRival, type Rivalry } from "../model/rivalry.js";
import { type ItemRecord, isPresent } from "./record.js";
import { file, near, unfile } from "./scope-index.js";
import type { View } from "./view.js";

/** How an item fares in its conflicts. It is 0 if it has none. */
export const PREVAILS = 1;
export const DISPUTED = 2;

/** An effect stands by its phase, so no conflict can put it in doubt. */
function canConflict(record: ItemRecord): boolean {
  return !record.effect && isPresent(record);
}

/** The standing items that say something else on a record's subject, where it applies. One may come twice. */
export function* rivalsBySubject(view: View, record: ItemRecord): Generator<number> {
  if (record.about === undefined) return;
  for (const node of near(view.indexes.subjects, record.about, record.scope)) {
    if (isRival(record, view.records.get(node))) yield node;
  }
}

/** The ids that an item names as rivals, now or at some time. */
function namedRivals({ contradicts, rivalries }: ItemRecord): readonly string[] | undefined {
  return rivalries ? [...(contradicts ?? []), ...rivalries.map(({ id }) => id)] : contradicts;
}

/** Whether a record names another as a rival now. A stored rivalry is tested at the last change of either item. */
function names(record: ItemRecord, id: string, other: ItemRecord): boolean {
  const seq = Math.max(record.seq, other.seq);
  const isThen = ({ id: rival, from, until = Number.POSITIVE_INFINITY }: Rivalry) =>
    rival === id && from <= seq && seq < until;
  return !record.rivalries || record.contradicts?.includes(id) || record.rivalries.some(isThen);
}

/** The standing items that an item names in `contradicts`, or that name it. */
export function rivalsByName(view: View, node: number, record: ItemRecord): number[] {
  const { records, indexes } = view;
  const named = view.nodesOf(namedRivals(record) ?? []);
  const naming = [...(indexes.contradictors.get(view.id(node)) ?? [])];
  return [
    ...named.filter((other) => names(record, view.id(other), records.get(other))),
    ...naming.filter((other) => names(records.get(other), view.id(node), record)),
  ].filter((other) => other !== node && canConflict(records.get(other)));
}

/** The first few of an item's rivals, in creation order. */
export function firstRivals(view: View, node: number, most: number): number[] {
  const record = view.records.get(node);
  const { about, scope } = record;
  const rivals: number[] = [];
  if (about !== undefined) {
    // Listing all the items on one subject would otherwise sort them once for each.
    const key = JSON.stringify([about, scope]);
    const others = getOrMake(view.sortedSubjects, key, () => ascending(near(view.indexes.subjects, about, scope)));
    for (const other of others) if (isRival(record, view.records.get(other)) && rivals.push(other) === most) break;
  }
  return ascending([...rivals, ...rivalsByName(view, node, record)]).slice(0, most);
}

function fateAgainst(view: View, record: ItemRecord, rivals: Iterable<number>): number {
  let outcome = 0;
  for (const rival of rivals) {
    if (!outranks(record.authority, view.records.get(rival).authority)) return DISPUTED;
    outcome = PREVAILS;
  }
  return outcome;
}

/**
 * `PREVAILS`, `DISPUTED` or 0 for an item. `known` remembers the answer for items with the same subject, content and
 * authority.
 */
export function conflictFate(view: View, node: number, known: Map<string, number>): number {
  const record = view.records.get(node);
  if (!canConflict(record)) return 0;
  const byName = fateAgainst(view, record, rivalsByName(view, node, record));
  const { about, scope, authority, text, data, force, fingerprint } = record;
  if (about === undefined) return byName;
  const key = digest([about, scope, authority, text, data, force, fingerprint]);
  const bySubject = getOrMake(known, key, () => fateAgainst(view, record, rivalsBySubject(view, record)));
  return Math.max(byName, bySubject);
}

function index({ indexes }: View, node: number, record: ItemRecord, isOn: boolean): void {
  if (!canConflict(record)) return;
  if (record.about !== undefined) (isOn ? file : unfile)(indexes.subjects, record.about, node, record.scope);
  for (const id of namedRivals(record) ?? []) (isOn ? addTo : removeFrom)(indexes.contradictors, id, node);
}

/** Brings the conflicts of changed items up to date, and returns the items that now fare otherwise. */
export function judgeConflicts(
  view: View,
  nodes: readonly number[],
  before: ReadonlyMap<number, ItemRecord>,
): number[] {
  const { conflict } = view.columns;
  const { contradictors, subjects } = view.indexes;
  const involved: [node: number, record: ItemRecord][] = [];
  for (const node of nodes) {
    const [old, now] = [before.get(node), view.records.get(node)];
    if (old && (old.about !== undefined || namedRivals(old))) {
      index(view, node, old, false);
      involved.push([node, old]);
    }
    if (now.about === undefined && !namedRivals(now)) continue;
    index(view, node, now, true);
    involved.push([node, now]);
  }
  if (involved.length === 0 && contradictors.size === 0) return [];
  for (const node of nodes) if (contradictors.has(view.id(node))) involved.push([node, view.records.get(node)]);

  view.sortedSubjects.clear();
  const affected = new Set<number>();
  const bySubject = new Map<string, ItemRecord[]>();
  for (const [node, record] of involved) {
    const named = view.nodesOf(namedRivals(record) ?? []);
    for (const other of [node, ...named, ...(contradictors.get(view.id(node)) ?? [])]) affected.add(other);
    if (record.about !== undefined) appendTo(bySubject, JSON.stringify([record.about, record.scope]), record);
  }
  for (const records of bySubject.values()) {
    const [{ about = "", scope }] = records;
    // Many changes on one subject share one pass over it.
    const passes = records.length > 2 ? [near(subjects, about, scope)] : records.map((r) => rivalsBySubject(view, r));
    for (const pass of passes) for (const other of pass) affected.add(other);
  }
  const known = new Map<string, number>();
  return [...affected].filter((node) => {
    const old = conflict.values[node];
    conflict.set(node, conflictFate(view, node, known));
    return conflict.values[node] !== old;
  });
}
