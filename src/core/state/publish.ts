import { IntList } from "../engine/arrays.js";
import { STATUSES } from "../model/item.js";
import { statusAt } from "./record.js";
import type { View } from "./view.js";

/** The nodes that came to each of these, in no fixed order. The lists last until the next `publish`. */
const moves = {
  reopened: new IntList(),
  uncertain: new IntList(),
  valid: new IntList(),
  stale: new IntList(),
  /** Was stale, and is not. */
  cleared: new IntList(),
  /** Lost a set and has another. A node may be here more than once. */
  weakened: new IntList(),
};
const LISTS = Object.values(moves);

/** `statusAt` for every own status and level, since this loop runs once for each affected item. */
const STATUS_AT = Uint8Array.from(
  STATUSES.flatMap((own) => ([0, 1, 2] as const).map((level) => STATUSES.indexOf(statusAt(own, level)))),
);
const REOPENED = STATUSES.indexOf("reopened");
const UNCERTAIN = STATUSES.indexOf("uncertain");
const VALID = STATUSES.indexOf("valid");

/** Propagates, and brings statuses up to date. `touched` are the items whose records changed. */
export function publish(view: View, touched: Iterable<number>): typeof moves {
  const { moved, weakened, mended } = view.engine.propagate();
  for (const list of LISTS) list.length = 0;
  for (let at = 0; at < moved.length; at++) publishStatus(view, moved.values[at]);
  while (view.unpublished.length > 0) publishStatus(view, view.unpublished.pop() as number);
  for (const node of touched) {
    publishStatus(view, node);
    publishStale(view, node);
  }
  for (let at = 0; at < mended.length; at++) publishStale(view, mended.values[at]);
  for (let at = 0; at < weakened.length; at++) {
    const node = weakened.values[at];
    publishStale(view, node);
    if (!view.engine.isFixed(node) || view.engine.support(node) > 0) moves.weakened.push(node);
  }
  return moves;
}

function publishStatus({ columns, engine }: View, node: number): void {
  const status = STATUS_AT[columns.ownStatus.values[node] * 3 + engine.level(node)];
  if (status === columns.status.values[node]) return;
  columns.status.set(node, status);
  if (status === REOPENED) moves.reopened.push(node);
  else if (status === VALID) moves.valid.push(node);
  else if (status === UNCERTAIN) moves.uncertain.push(node);
}

function publishStale({ columns, engine, records }: View, node: number): void {
  const isGroundless = columns.done.values[node] && engine.support(node) === 0;
  const stale = isGroundless && records.get(node).effect?.replacedBy === undefined ? 1 : 0;
  if (stale > columns.stale.values[node]) moves.stale.push(node);
  else if (stale < columns.stale.values[node]) moves.cleared.push(node);
  columns.stale.set(node, stale);
}
