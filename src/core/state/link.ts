import { countFitting } from "../model/collections.js";
import { KINDS, levelOf, STATUSES, type Supports } from "../model/item.js";
import { judgeSelections } from "./breaches.js";
import { DISPUTED, judgeConflicts } from "./conflicts.js";
import { tookBrief } from "./matches.js";
import { checkOf, markFor, ownersOf } from "./owners.js";
import { type ItemRecord, ownStatus } from "./record.js";
import { file, unfile } from "./scope-index.js";
import type { View } from "./view.js";
import { indexWatcher } from "./watchers.js";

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
    refile(view, node, before.get(node));
  });

  const watchers: number[] = [];
  // A selection leaves out what rests on its watcher. These items may have begun or ceased to rest on one.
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

/** Keeps the indexes of scoped rules and of sessions. */
function refile({ records, indexes: { scopedRules, sessions } }: View, node: number, old?: ItemRecord): void {
  const { kind, scope, session } = records.get(node);
  if (kind === "instruction" || kind === "criterion") {
    if (old?.scope) unfile(scopedRules, kind, node, old.scope);
    if (scope) file(scopedRules, kind, node, scope);
  }
  if (session === old?.session) return;
  const placeIn = (nodes: number[]): number => countFitting(nodes.length, (at) => nodes[at] < node);
  if (old?.session !== undefined) {
    const former = sessions.get(old.session) as number[];
    former.splice(placeIn(former), 1);
    if (former.length === 0) sessions.delete(old.session);
  }
  if (session === undefined) return;
  const nodes = sessions.get(session) ?? [];
  nodes.splice(placeIn(nodes), 0, node);
  sessions.set(session, nodes);
}

function describe(view: View, node: number): void {
  const record = view.records.get(node);
  const { kind, scope, expiresAt, step, accepted, underRules, session, formerSession } = record;
  const { columns } = view;
  const own = ownStatus(record, columns.conflict.values[node] === DISPUTED);
  const phase = record.effect?.phase;
  const isWork = kind === "decision" || kind === "artifact";
  const isSeenByWork = kind === "instruction" || (kind === "observation" && session !== undefined);
  const hasChanged = isSeenByWork && (record.version > 1 || accepted || view.records.lastTurn(node) > 0);
  view.engine.setOwn(node, levelOf(own), phase !== undefined);
  view.lastEvents.values[node] = record.seq;
  columns.kind.set(node, KINDS.indexOf(kind));
  columns.generalRule.set(
    node,
    (kind === "instruction" || kind === "criterion") && !scope ? KINDS.indexOf(kind) + 1 : 0,
  );
  columns.ownStatus.set(node, STATUSES.indexOf(own));
  columns.done.set(node, Number(phase === "done"));
  columns.unsettled.set(node, Number(phase === "running" || phase === "in-doubt"));
  columns.scoped.set(node, Number(scope !== undefined));
  const owners = ownersOf(record);
  columns.owner.set(node, markFor(record, owners));
  columns.ownerCheck.set(node, checkOf(owners[0]));
  columns.pinned.set(node, Number(record.pinned === true));
  columns.probed.set(node, Number(record.probe !== undefined));
  columns.expiring.set(node, Number(expiresAt !== undefined && !record.expired));
  columns.answering.set(node, Number(record.answers !== undefined));
  columns.underRules.set(node, Number(underRules !== undefined));
  columns.declared.set(
    node,
    Number(isWork && !(step ?? accepted) && (underRules ?? session ?? formerSession) === undefined),
  );
  columns.changed.set(node, hasChanged ? 1 : 0);
  columns.unread.set(node, Number(record.unread === true));
  if (expiresAt !== undefined && !record.expired) view.expiries.note(node, Date.parse(expiresAt));
}
