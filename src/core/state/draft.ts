import { appendTo } from "../model/collections.js";
import type { LedgerEvent, Transaction } from "../model/events.js";
import type { Supports } from "../model/item.js";
import { frozen, sameJson } from "../model/json.js";
import { Lineage } from "./lineage.js";
import { link } from "./link.js";
import { type ItemRecord, isPresent, type Stamp, type Version } from "./record.js";
import type { Tables } from "./tables.js";
import { type Inverse, stepBack } from "./undo.js";
import type { View } from "./view.js";

/** Fields to set in a record. One that is `undefined` goes. */
export type Patch = Partial<ItemRecord>;

type RowOf<Name extends keyof Tables> = ReturnType<Tables[Name]["get"]>;

/** One transaction's changes to the view, with what it takes to undo them. */
export class Draft {
  readonly view: View;
  readonly stamp: Stamp;
  /** Nodes from here on are new. */
  readonly firstNew: number;
  /** The older items that it changed, as they were. */
  readonly before = new Map<number, ItemRecord>();
  /** New pins wait here until the end, since they may name items recorded later. See `keepsSets`. */
  readonly pending = new Map<number, Supports>();
  /** The events that it has taken in so far. */
  readonly events: LedgerEvent[] = [];
  /** Finds the command that named a bad pin. It is called only on a refusal, so a sound transaction pays nothing. */
  commandPinning?: (id: string, member: string) => number | undefined;
  readonly #pinsBefore = new Map<number, Supports>();
  readonly #rowsBefore: Inverse["rows"][number][] = [];
  readonly #rewritten: [node: number, old: Lineage | undefined][] = [];
  /** By member id, the new pins that name it. Built when first needed. */
  #pinning?: Map<string, [node: number, pins: Supports][]>;
  #isLinked = false;

  constructor(view: View, stamp: Stamp) {
    this.view = view;
    this.stamp = stamp;
    this.firstNew = view.size;
    view.seq = stamp.seq;
  }

  create(id: string, record: ItemRecord): number {
    const node = this.view.ids.add(id);
    this.view.records.set(node, record);
    return node;
  }

  update(node: number, patch: Patch): void {
    const next = Object.assign({}, this.view.records.get(node), patch);
    (next as { seq: number }).seq = this.stamp.seq;
    this.replace(node, next);
  }

  replace(node: number, next: ItemRecord): void {
    const { records } = this.view;
    const old = records.get(node);
    if (node < this.firstNew && !this.before.has(node)) this.before.set(node, old);
    records.set(node, next);
    if (next.version !== old.version) records.ownLineage(node).push(old);
    if (isPresent(next) !== isPresent(old)) records.ownLineage(node).turn(this.stamp.seq);
  }

  /** Edits each of an item's earlier versions. */
  rewrite(node: number, edit: (version: Version) => Version): void {
    const old = this.view.records.lineage(node);
    this.view.records.setLineage(node, old && new Lineage(old.versions.map(edit), [...old.turns]));
    this.#rewritten.push([node, old]);
  }

  /** Whether the item keeps the sets that the engine has, so that its `pending` ones go after those. */
  keepsSets(node: number): boolean {
    return node < this.firstNew && !this.#pinsBefore.has(node);
  }

  pins(node: number): Supports {
    const pending = this.pending.get(node) ?? [];
    return this.keepsSets(node) ? [...this.view.pins(node), ...pending] : pending;
  }

  setPins(node: number, pins: Supports): void {
    if (this.keepsSets(node)) this.#pinsBefore.set(node, this.view.pins(node));
    this.#setPending(node, pins);
  }

  /** Gives an item more sets, and does not touch the many that it may have. */
  addPins(node: number, pins: Supports): void {
    this.#setPending(node, [...(this.pending.get(node) ?? []), ...pins]);
  }

  /** What an item pins, as the transaction has it so far. */
  membersOf(node: number): number[] {
    return this.view.nodesOf(this.pins(node).flatMap((set) => set.map(({ id }) => id)));
  }

  /** What pins an item, as the transaction has it so far. */
  dependentsOf(node: number): number[] {
    if (!this.#pinning) {
      this.#pinning = new Map();
      for (const [dependent, pins] of this.pending) this.#setPending(dependent, pins);
    }
    const older =
      node < this.firstNew ? this.view.engine.graph.dependentsOf(node).filter((user) => this.keepsSets(user)) : [];
    const newer = this.#pinning.get(this.view.id(node)) ?? [];
    return older.concat(newer.flatMap(([dependent, pins]) => (this.pending.get(dependent) === pins ? dependent : [])));
  }

  setRow<Name extends keyof Tables>(name: Name, key: string, row: RowOf<Name> | undefined): void {
    const table: Map<string, unknown> = this.view.tables[name];
    const old = table.get(key);
    if (row === old) return;
    this.#rowsBefore.push([name, key, old ?? null]);
    if (row === undefined) table.delete(key);
    else table.set(key, frozen(row));
  }

  /** Whether the events came to nothing, as a retraction and its undoing do. */
  isEmpty(): boolean {
    if (this.view.size > this.firstNew || this.#rowsBefore.length > 0) return false;
    for (const [node, old] of this.before) {
      const now = this.view.records.get(node);
      for (const key in now) if (key !== "seq" && !sameJson(Object(old)[key], Object(now)[key])) return false;
    }
    return [...this.pending].every(([node, pins]) => sameJson(pins, this.#pinsBefore.get(node)));
  }

  /** Hands the changes to the engine, and returns the items whose records changed. Statuses follow at the next `publish`. */
  link(): number[] {
    this.#isLinked = true;
    for (const [node, old] of this.before) {
      // An item's pins are judged within its scope, so a new scope has them all judged again.
      if (this.view.records.get(node).scope !== old.scope) this.setPins(node, this.pins(node));
    }
    const touched = this.touched();
    link(this.view, touched, this.before, this.pending, (node) => this.keepsSets(node));
    return touched;
  }

  touched(): number[] {
    const nodes = [...this.before.keys()];
    for (let node = this.firstNew; node < this.view.size; node++) nodes.push(node);
    return nodes;
  }

  undo(): void {
    for (const [node, old] of this.#rewritten.toReversed()) this.view.records.setLineage(node, old);
    stepBack(this.view, this.#inverse(), this.#isLinked);
  }

  /** Its transaction is committed. The view remembers what it named, and how to go back before it. */
  keep(transaction: Transaction): void {
    this.view.journal.note(this.#inverse(), transaction);
    this.view.mentions.note(transaction);
  }

  #inverse(): Inverse {
    const pins: [number, Supports][] = [];
    const addedSets: [number, number][] = [];
    for (const [node, { length }] of this.pending) {
      const old = this.#pinsBefore.get(node);
      if (old) pins.push([node, old]);
      else if (node < this.firstNew) addedSets.push([node, length]);
    }
    const records: [number, ItemRecord][] = [];
    for (const entry of this.before) records.push(entry);
    return { seq: this.stamp.seq, firstNew: this.firstNew, records, pins, addedSets, rows: this.#rowsBefore };
  }

  #setPending(node: number, pins: Supports): void {
    this.pending.set(node, pins);
    if (this.#pinning) for (const set of pins) for (const { id } of set) appendTo(this.#pinning, id, [node, pins]);
  }
}
