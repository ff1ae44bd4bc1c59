import { KINDS, levelOf, STATUSES, type Supports } from "../model/item.js";
import { type ItemRecord, ownStatus } from "./record.js";
import type { View } from "./view.js";

export function resize(view: View): void {
  if (view.engine.graph.size === view.size) return;
  view.engine.resize(view.size);
  for (const column of Object.values(view.columns)) column.resize(view.size);
  view.lastEvents.resize(view.size);
}

/** Tells the engine and the columns about changed records. `before` is what they were last told. */
export function link(
  view: View,
  nodes: readonly number[],
  before: ReadonlyMap<number, ItemRecord>,
  pins: ReadonlyMap<number, Supports>,
): void {
  resize(view);
  for (const node of nodes) describe(view, node);
  for (const [node, sets] of pins) pin(view, node, sets);
  for (const [node, old] of before) {
    const { version, scope } = view.records.get(node);
    if (version === old.version) continue;
    view.engine.reviewLinks(node, (pinned, dependent) => view.isCurrent(node, pinned, dependent));
    // Its own pins are judged within its scope.
    if (scope !== old.scope && !pins.has(node)) pin(view, node, view.pins(node));
  }
}

function pin(view: View, node: number, sets: Supports): void {
  const links = sets.map((set) =>
    set.map(({ id, version }) => {
      const member = view.node(id);
      return { member, tag: version, current: view.isCurrent(member, version, node) };
    }),
  );
  view.engine.setSets(node, links);
}

function describe(view: View, node: number): void {
  const record = view.records.get(node);
  const own = ownStatus(record);
  const phase = record.effect?.phase;
  const { columns } = view;
  view.engine.setOwn(node, levelOf(own), phase !== undefined);
  view.lastEvents.values[node] = record.seq;
  columns.kind.values[node] = KINDS.indexOf(record.kind);
  columns.ownStatus.values[node] = STATUSES.indexOf(own);
  columns.done.values[node] = Number(phase === "done");
  columns.unsettled.values[node] = Number(phase === "running" || phase === "in-doubt");
  columns.scoped.values[node] = Number(record.scope !== undefined);
  columns.pinned.values[node] = Number(record.pinned === true);
  columns.probed.values[node] = Number(record.probe !== undefined);
  columns.expiring.values[node] = Number(record.expiresAt !== undefined && !record.expired);
  columns.answering.values[node] = Number(record.answers !== undefined);
}
