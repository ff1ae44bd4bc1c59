import { addTo, groupBy } from "../model/collections.js";
import type { PlacedSelection, Selection } from "../model/selection.js";
import { Ancestry } from "./ancestry.js";
import { alwaysBriefed, fitsAt, followsReader, isAlwaysBriefed, matchedAt, presentCandidates } from "./matches.js";
import { type ItemRecord, isPresent } from "./record.js";
import { ADDED, type View } from "./view.js";
import { watchersOf } from "./watchers.js";

// A breach is an item that makes a selection untrue. A set with one is blocked, as if a member were out.
// Breaches follow from records and links alone, never from statuses, so the engine needs no negation.

/** The versions at which a set pins an item. */
type Pinned = (member: number) => readonly number[];

/** Everything that could breach a selection. `members` are those of its set. */
function suspects(view: View, selection: Selection, members: Iterable<number>): number[] {
  if ("all" in selection) return [...presentCandidates(view, selection.all), ...members];
  const named = "unless" in selection ? [selection.unless] : selection.pinned.map(({ id }) => id);
  const nodes = named.flatMap((id) => view.ids.find(id) ?? []);
  return "unless" in selection ? nodes : [...nodes, ...alwaysBriefed(view, selection.scope)];
}

/** `ADDED` for an item that should not be there, or the version that was relied on of one that has changed. */
function breachBy(
  view: View,
  ancestry: Ancestry,
  watcher: number,
  selection: Selection,
  pinned: Pinned,
  node: number,
): number | undefined {
  const record = view.records.get(node);
  const { since } = selection;
  if ("unless" in selection) return isPresent(record) ? ADDED : undefined;
  const wasLeftOut = (): boolean =>
    since !== undefined && matchedAt(view, "all" in selection ? selection.all : selection, node, since);
  if ("all" in selection) {
    const known = pinned(node).find((version) => fitsAt(view, selection.all, node, version));
    if (!fitsAt(view, selection.all, node)) return known;
    const isHarmless = known !== undefined || !isPresent(record) || wasLeftOut() || ancestry.restsOn(node, watcher);
    return isHarmless ? undefined : ADDED;
  }
  const known = selection.pinned.find(({ id }) => id === view.id(node))?.version;
  if (!isAlwaysBriefed(record, selection.scope)) return known;
  const isHarmless = known === undefined ? wasLeftOut() : view.isCurrent(node, known, watcher);
  return isHarmless || followsReader(view, ancestry, node, watcher) ? undefined : (known ?? ADDED);
}

/** For each set of an item, its breaches, worked out from nothing. */
export function breachesOf(view: View, watcher: number, ancestry: Ancestry): Map<number, number>[] {
  const sets = view.engine.graph.setsOf(watcher).map((links) => groupBy(links, ({ member }) => member));
  const found = sets.map(() => new Map<number, number>());
  for (const selection of view.records.get(watcher).selections ?? []) {
    const links = sets[selection.set];
    const pinned: Pinned = (member) => links.get(member)?.map(({ tag }) => tag) ?? [];
    for (const node of suspects(view, selection, links.keys())) {
      const breach = breachBy(view, ancestry, watcher, selection, pinned, node);
      if (breach !== undefined) found[selection.set].set(node, breach);
    }
  }
  return found;
}

function keep(view: View, watcher: number, breaches: Map<number, number>[]): void {
  for (const [place, set] of view.engine.graph.setNumbers(watcher).entries()) {
    view.engine.block(set, breaches[place].size > 0);
  }
  if (breaches.some(({ size }) => size > 0)) view.indexes.breaches.set(watcher, breaches);
  else view.indexes.breaches.delete(watcher);
}

/**
 * Brings the breaches up to date. `repinned` are judged from nothing. Every other watcher is asked only about
 * the `changed` items that can matter to it, each of which comes with the record that it had, if it had one.
 */
export function judgeSelections(
  view: View,
  repinned: ReadonlySet<number>,
  changed: ReadonlyMap<number, ItemRecord | undefined>,
): void {
  const { graph } = view.engine;
  const ancestry = new Ancestry(graph);
  for (const watcher of repinned) keep(view, watcher, breachesOf(view, watcher, ancestry));

  const concerns = new Map<number, Set<number>>();
  const uses = new Map<number, Map<number, number[]>>();
  const tagsBySet = (node: number): Map<number, number[]> =>
    uses.get(node) ?? (uses.set(node, graph.tagsBySet(node)).get(node) as Map<number, number[]>);
  for (const [node, old] of changed) {
    for (const record of old ? [old, view.records.get(node)] : [view.records.get(node)]) {
      for (const watcher of watchersOf(view, view.id(node), record)) {
        if (!repinned.has(watcher)) addTo(concerns, watcher, node);
      }
    }
  }
  for (const [watcher, nodes] of concerns) {
    const sets = graph.setNumbers(watcher);
    const breaches = view.indexes.breaches.get(watcher) ?? sets.map(() => new Map<number, number>());
    for (const ofSet of breaches) for (const node of nodes) ofSet.delete(node);
    for (const selection of view.records.get(watcher).selections as PlacedSelection[]) {
      const pinned: Pinned = (member) => tagsBySet(member).get(sets[selection.set]) ?? [];
      const asked = "unless" in selection ? suspects(view, selection, []).filter((node) => nodes.has(node)) : nodes;
      for (const node of asked) {
        const breach = breachBy(view, ancestry, watcher, selection, pinned, node);
        if (breach !== undefined) breaches[selection.set].set(node, breach);
      }
    }
    keep(view, watcher, breaches);
  }
}
