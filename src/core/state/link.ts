import { levelOf, STATUSES, type Supports } from "../model/item.js";
import { judgeSelections } from "./breaches.js";
import { DISPUTED, judgeConflicts } from "./conflicts.js";
import { indexWatcher, refile } from "./indexes.js";
import { tookBrief } from "./matches.js";
import { type ItemRecord, ownStatus } from "./record.js";
import type { View } from "./view.js";

export function resize(view: View): void {
  if (view.engine.graph.size === view.size) return;
  view.engine.resize(view.size);
  for (const column of view.allColumns) column.resize(view.size);
}

/**
 * Tells the engine, the columns and the indexes about changed records. `before` is what they were last told.
 * An item's `pins` replace its sets, or go after them if it `keepsSets`.
 */
export function link(
  view: View,
  nodes: readonly number[],
  before: ReadonlyMap<number, ItemRecord>,
  pins: ReadonlyMap<number, Supports>,
  keepsSets: (node: number) => boolean,
): void {
  const { engine, indexes, records } = view;
  resize(view);
  // No loop statements: after one large transaction, V8 would enter and drop their stale machine code on each small one.
  judgeConflicts(view, nodes, before).forEach((node) => {
    describe(view, node);
    view.unpublished.push(node);
  });
  nodes.forEach((node) => {
    describe(view, node);
    refile(indexes, node, records.get(node), before.get(node));
  });

  const watchers: number[] = [];
  // A selection leaves out the items that rest on its watcher. New pins on these items may have changed which do.
  const rerouted: number[] = [];
  pins.forEach((sets, node) => {
    const [old, now] = [before.get(node), records.get(node)];
    const links = sets.map((set) =>
      set.map(({ id, version }) => {
        const member = view.node(id);
        return { member, tag: version, current: view.isCurrent(member, version, node) };
      }),
    );
    if (old && indexes.selectors.size > 0) {
      const leadsOn = (member: number): boolean => engine.graph.hasSets(member) || pins.has(member);
      const members = links.flat().map(({ member }) => member);
      const isSame = !keepsSets(node) && areSame(engine.graph.membersOf(node).filter(leadsOn), members.filter(leadsOn));
      if (!isSame || tookBrief(old) !== tookBrief(now)) rerouted.push(node);
    }
    if (keepsSets(node)) engine.addSets(node, links);
    else engine.setSets(node, links);
    if (!old?.selections && !now.selections) return;
    watchers.push(node);
    indexWatcher(view, node, old?.selections ?? [], false);
    indexWatcher(view, node, now.selections ?? [], true);
  });
  before.forEach((old, node) => {
    if (records.versionNumber(node) === old.version) return;
    engine.reviewLinks(node, (pinned, dependent) => view.isCurrent(node, pinned, dependent));
  });

  if (watchers.length + indexes.selectors.size + indexes.absences.size === 0) return;
  const changed = new Map(nodes.map((node) => [node, before.get(node)]));
  for (const node of engine.graph.downstreamOf(rerouted)) if (!changed.has(node)) changed.set(node, undefined);
  judgeSelections(view, new Set(watchers), changed);
}

function areSame(some: readonly number[], others: readonly number[]): boolean {
  const distinct = new Set(some);
  return distinct.size === new Set(others).size && others.every((node) => distinct.has(node));
}

function describe(view: View, node: number): void {
  const { columns, records } = view;
  const record = records.get(node);
  const { kind, session, version, accepted, effect } = record;
  for (const column of view.allColumns) column.follow(node, record);
  const own = ownStatus(record, columns.conflict.values[node] === DISPUTED);
  view.engine.setOwn(node, levelOf(own), effect !== undefined);
  columns.ownStatus.set(node, STATUSES.indexOf(own));
  const isSeenByWork = kind === "instruction" || (kind === "observation" && session !== undefined);
  columns.changed.set(node, isSeenByWork && (version > 1 || accepted || records.lastTurn(node) > 0) ? 1 : 0);
}
