import { addTo, getOrMake, groupBy } from "../model/collections.js";
import type { Selection } from "../model/selection.js";
import { Ancestry } from "./ancestry.js";
import { watchersOf } from "./indexes.js";
import { alwaysBriefed, fitsAt, followsReader, isAlwaysBriefed, matchedAt, presentCandidates } from "./matches.js";
import { type ItemRecord, isPresent } from "./record.js";
import { ADDED, type View } from "./view.js";

// A breach is an item that makes a selection untrue. A set with one is blocked, as if a member were out.
// Breaches follow from records and links alone, never from statuses, so the engine needs no negation.

/** For each of a watcher's sets, by breaching item: the version that was relied on, or `ADDED`. */
type Breaches = Map<number, number>[];

/** Everything that could breach a selection. `members` are those of its set. */
function suspects(view: View, selection: Selection, members: Iterable<number>): number[] {
  if ("all" in selection) return [...presentCandidates(view, selection.all), ...members];
  if ("unless" in selection) return view.nodesOf([selection.unless]);
  return [...view.nodesOf(selection.pinned.map(({ id }) => id)), ...alwaysBriefed(view, selection.scope)];
}

/**
 * `ADDED` for an item that should not be there, or the version that was relied on of one that has changed.
 * `pinned` are the versions at which the selection's set pins the item.
 */
function breachBy(
  view: View,
  ancestry: Ancestry,
  watcher: number,
  selection: Selection,
  pinned: readonly number[],
  node: number,
): number | undefined {
  const record = view.records.get(node);
  const { since } = selection;
  if ("unless" in selection) return isPresent(record) ? ADDED : undefined;
  const wasLeftOut = (): boolean =>
    since !== undefined && matchedAt(view, "all" in selection ? selection.all : selection, node, since);
  if ("all" in selection) {
    const known = pinned.find((version) => fitsAt(view, selection.all, node, version));
    if (!fitsAt(view, selection.all, node)) return known;
    const isHarmless = known !== undefined || !isPresent(record) || wasLeftOut() || ancestry.restsOn(node, watcher);
    return isHarmless ? undefined : ADDED;
  }
  const known = selection.pinned.find(({ id }) => id === view.id(node))?.version;
  if (!isAlwaysBriefed(record, selection.scope)) return known;
  const isHarmless = known === undefined ? wasLeftOut() : view.isCurrent(node, known, watcher);
  return isHarmless || followsReader(view, ancestry, node, watcher) ? undefined : (known ?? ADDED);
}

/** An item's breaches, worked out from nothing. */
export function breachesOf(view: View, watcher: number, ancestry: Ancestry): Breaches {
  const sets = view.engine.graph.setsOf(watcher).map((links) => groupBy(links, ({ member }) => member));
  const found: Breaches = sets.map(() => new Map());
  for (const selection of view.records.get(watcher).selections ?? []) {
    const links = sets[selection.set];
    for (const node of suspects(view, selection, links.keys())) {
      const breach = breachBy(view, ancestry, watcher, selection, links.get(node)?.map(({ tag }) => tag) ?? [], node);
      if (breach !== undefined) found[selection.set].set(node, breach);
    }
  }
  return found;
}

function keep(view: View, watcher: number, breaches: Breaches): void {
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
  for (const [node, old] of changed) {
    for (const record of old ? [old, view.records.get(node)] : [view.records.get(node)]) {
      for (const watcher of watchersOf(view, view.id(node), record)) {
        if (!repinned.has(watcher)) addTo(concerns, watcher, node);
      }
    }
  }
  const tags = new Map<number, Map<number, number[]>>();
  for (const [watcher, nodes] of concerns) {
    const sets = graph.setNumbers(watcher);
    const breaches: Breaches = view.indexes.breaches.get(watcher) ?? sets.map(() => new Map());
    for (const ofSet of breaches) for (const node of nodes) ofSet.delete(node);
    for (const selection of view.records.get(watcher).selections ?? []) {
      const asked = "unless" in selection ? view.nodesOf([selection.unless]).filter((node) => nodes.has(node)) : nodes;
      for (const node of asked) {
        const pinned =
          "all" in selection && getOrMake(tags, node, () => graph.tagsBySet(node)).get(sets[selection.set]);
        const breach = breachBy(view, ancestry, watcher, selection, pinned || [], node);
        if (breach !== undefined) breaches[selection.set].set(node, breach);
      }
    }
    keep(view, watcher, breaches);
  }
}
