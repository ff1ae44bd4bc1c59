import { withRoom } from "../engine/arrays.js";
import { countFitting } from "../model/collections.js";
import { isBinding, isBound, KINDS } from "../model/item.js";
import { ownersOf } from "./owners.js";
import type { ItemRecord } from "./record.js";

/** Kinds and statuses are held as their place in `KINDS` and `STATUSES`. The rest are 0 or 1, unless they say more. */
export const newColumns = () => ({
  kind: new Column(({ kind }) => KINDS.indexOf(kind)),
  /** An instruction or a criterion with no scope, as its place in `KINDS`. */
  generalRule: new Column(({ kind, scope }) => isBinding(kind) && !scope && KINDS.indexOf(kind)),
  scoped: new Column(({ scope }) => scope !== undefined),
  /** It belongs to a chat, a run or a user. */
  owned: new Column((record) => ownersOf(record).length > 0),
  ownedByChat: new Column((record) => ownersOf(record)[0]?.startsWith("chat:")),
  pinned: new Column(({ pinned }) => pinned),
  probed: new Column(({ probe }) => probe !== undefined),
  answering: new Column(({ answers }) => answers !== undefined),
  unread: new Column(({ unread }) => unread),
  done: new Column(({ effect }) => effect?.phase === "done"),
  /** An effect that began and has no outcome. */
  unsettled: new Column(({ effect }) => effect?.phase === "running" || effect?.phase === "in-doubt"),
  /** Work that a model made. */
  underRules: new Column(({ underRules }) => underRules !== undefined),
  /** A decision or an artifact that declares its edges, and is no step. A new `must` lists these for review. */
  declared: new Column(
    ({ kind, step, accepted, underRules, session, formerSession }) =>
      isBound(kind) && (step ?? accepted ?? underRules ?? session ?? formerSession) === undefined,
  ),

  // The rest take more than an item's record, so `link` and `publish` set them.
  /** A rule, or a session's observation, that has changed at some time. */
  changed: new Column(),
  /** `PREVAILS` or `DISPUTED`. */
  conflict: new Column(),
  ownStatus: new Column(),
  status: new Column(),
  stale: new Column(),
});

/** One small number for each item, so that questions about all items read no records. */
export class Column {
  /** Change them only through `set`. */
  values = new Uint8Array(0);
  size = 0;
  /** By value, how many items have it. */
  counts = new Int32Array(16);
  readonly #valueIn?: (record: ItemRecord) => number | boolean | undefined;

  constructor(valueIn?: (record: ItemRecord) => number | boolean | undefined) {
    this.#valueIn = valueIn;
  }

  follow(node: number, record: ItemRecord): void {
    if (this.#valueIn) this.set(node, Number(this.#valueIn(record) ?? 0));
  }

  /** New items have 0. */
  resize(size: number): void {
    for (let node = size; node < this.size; node++) this.set(node, 0);
    this.values = withRoom(this.values, size);
    this.counts[0] += size - this.size;
    this.size = size;
  }

  set(node: number, value: number): void {
    if (this.values[node] === value) return;
    this.counts[this.values[node]]--;
    this.counts[value]++;
    this.values[node] = value;
  }

  /** The nodes with this value, in creation order. */
  where(value: number): number[] {
    const nodes: number[] = [];
    for (let from = 0; nodes.length < this.counts[value]; from = nodes[nodes.length - 1] + 1) {
      nodes.push(this.next(value, from, 1));
    }
    return nodes;
  }

  /** The nearest node with this value, from `from` up or down, or -1. A `Buffer` searches a million in microseconds. */
  next(value: number, from: number, step: 1 | -1): number {
    if (from < 0 || from >= this.size || this.counts[value] === 0) return -1;
    if (this.values[from] === value) return from;
    const { indexOf, lastIndexOf } = Buffer.prototype;
    const found = (step > 0 ? indexOf : lastIndexOf).call(this.values, value, from);
    return found < this.size ? found : -1;
  }
}

/** From a node up or down, as far as the caller reads: the nodes of a sorted list, merged with those that `next` finds. */
export function* nodesFrom(from: number, step: 1 | -1, listed: readonly number[], next: (from: number) => number) {
  let at = countFitting(listed.length, (place) => listed[place] < from + Number(step < 0)) - Number(step < 0);
  for (let node = next(from); ; node = next(node + step)) {
    for (; listed[at] !== undefined && (node < 0 || (node - listed[at]) * step > 0); at += step) yield listed[at];
    if (node < 0) return;
    yield node;
  }
}

/** The position of the last event that named each item. */
export class SeqColumn {
  values = new Float64Array(0);
  size = 0;

  resize(size: number): void {
    this.values = withRoom(this.values, size);
    this.size = size;
  }

  follow(node: number, { seq }: ItemRecord): void {
    this.values[node] = seq;
  }

  /** The nodes whose position is later than `seq`, earliest position first. */
  after(seq: number): number[] {
    const values = this.values.subarray(0, this.size);
    const nodes: number[] = [];
    for (let node = 0; node < values.length; node++) if (values[node] > seq) nodes.push(node);
    return nodes.sort((a, b) => values[a] - values[b]);
  }
}
