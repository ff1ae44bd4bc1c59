import { freeze, type Draft as Mutable, produce } from "immer";
import { appendTo } from "../model/collections.js";
import { forCommand, refuse } from "../model/errors.js";
import type { Transaction } from "../model/events.js";
import type { Supports } from "../model/item.js";
import { defined, sameJson } from "../model/json.js";
import { didYouMeanId, quote } from "../model/wording.js";
import { Lineage } from "./lineage.js";
import { link } from "./link.js";
import { type ItemRecord, isPresent, type Stamp, type Version } from "./record.js";
import type { Rows } from "./tables.js";
import { putBack, type Undoing } from "./undo.js";
import type { View } from "./view.js";

/** One transaction's changes to the view, with what it takes to undo them. */
export class Draft {
  readonly view: View;
  readonly stamp: Stamp;
  /** Nodes from here on are new. */
  readonly firstNew: number;
  /** The older items that it changed, as they were. */
  readonly before = new Map<number, ItemRecord>();
  /** The ids of items that superseded a rule. */
  readonly successors = new Set<string>();
  /** The ids of the rules for which its events put work on the review list. */
  readonly listing = new Set<string>();
  /** The ids of the delegated work that its events put there one by one. */
  readonly listed = new Set<string>();
  /** New pins wait here until the end, since they may name items recorded later. */
  readonly #pins = new Map<number, Supports>();
  readonly #pinsBefore = new Map<number, Supports>();
  /** Sets that go after those of an older item, whose many others are then not touched. */
  readonly #added = new Map<number, Supports>();
  /** The engine's last set for each of those items, once they are linked. */
  readonly #lastSets = new Map<number, number>();
  readonly #undo: (() => void)[] = [];
  readonly #revised: number[] = [];
  readonly #rowsBefore: Undoing["rows"][number][] = [];
  /** By member id, the new pins that name it. Built when first needed. */
  #pinning?: Map<string, [node: number, pins: Supports][]>;
  #linked = false;
  /** The step whose run this transaction ends. What it records or revises under that id is the step's result. */
  finishing?: string;
  /** Finds the command behind a bad pin. Looking only then costs a transaction that succeeds nothing. */
  commandPinning?: (id: string, member: string) => number | undefined;

  constructor(view: View, stamp: Stamp) {
    this.view = view;
    this.stamp = freeze(stamp, true);
    this.firstNew = view.size;
    view.seq = stamp.seq;
  }

  create(id: string, record: ItemRecord): number {
    const node = this.view.ids.add(id);
    this.view.records.set(node, freeze(record, true));
    return node;
  }

  update(node: number, change: (record: Mutable<ItemRecord>) => void): void {
    const next = produce(this.view.records.get(node), (record) => {
      record.seq = this.stamp.seq;
      change(record);
    });
    this.replace(node, next);
  }

  replace(node: number, next: ItemRecord): void {
    const { records } = this.view;
    const old = records.get(node);
    if (node < this.firstNew && !this.before.has(node)) this.before.set(node, old);
    records.set(node, freeze(isPresent(next) === isPresent(old) ? next : this.#turned(next, old), true));
    if (next.version !== old.version) this.#archive(node, old);
  }

  /** Replaces an item's earlier versions. */
  rewrite(node: number, versions: Version[]): void {
    const { records } = this.view;
    const old = records.lineage(node);
    records.setLineage(node, versions.length > 0 ? new Lineage(versions) : undefined);
    this.#undo.push(() => records.setLineage(node, old));
  }

  pins(node: number): Supports {
    return this.#pins.get(node) ?? (node < this.firstNew ? [...this.view.pins(node), ...this.addedTo(node)] : []);
  }

  setPins(node: number, pins: Supports): void {
    if (node < this.firstNew && !this.#pinsBefore.has(node)) this.#pinsBefore.set(node, this.view.pins(node));
    this.#pins.set(node, pins);
    this.#added.delete(node);
    this.#notePins(node, pins);
  }

  /** Whether the engine has all the item's sets, but for those that `addPins` gave it. */
  keepsSets(node: number): boolean {
    return node < this.firstNew && !this.#pins.has(node) && !this.view.records.get(node).selections;
  }

  addedTo(node: number): Supports {
    return this.#added.get(node) ?? [];
  }

  /** For an item that `keepsSets`. */
  addPins(node: number, pins: Supports): void {
    this.#added.set(node, [...this.addedTo(node), ...pins]);
    this.#pinning = undefined;
  }

  /** What an item pins, as the transaction has it so far. */
  membersOf(node: number): number[] {
    return this.pins(node).flatMap((set) => set.flatMap(({ id }) => this.view.ids.find(id) ?? []));
  }

  /** What pins an item, as the transaction has it so far. */
  dependentsOf(node: number): number[] {
    if (!this.#pinning) {
      this.#pinning = new Map();
      for (const [dependent, pins] of [...this.#pins, ...this.#added]) this.#notePins(dependent, pins);
    }
    const older = node < this.firstNew ? this.view.engine.graph.dependentsOf(node) : [];
    const newer = this.#pinning.get(this.view.id(node)) ?? [];
    return [
      ...older.filter((dependent) => !this.#pins.has(dependent)),
      ...newer.flatMap(([dependent, pins]) =>
        (this.#pins.get(dependent) ?? this.#added.get(dependent)) === pins ? [dependent] : [],
      ),
    ];
  }

  setRow<Name extends keyof Rows>(name: Name, key: string, row: Rows[Name] | undefined): void {
    const table = this.view.tables[name] as Map<string, Rows[Name]>;
    const set = (value: Rows[Name] | undefined): unknown => (value ? table.set(key, value) : table.delete(key));
    const old = table.get(key);
    set(freeze(row, true));
    this.#rowsBefore.push([name, key, old ?? null]);
    this.#undo.push(() => set(old));
  }

  /** Whether the events came to nothing, as a retraction and its undoing do. */
  isEmpty(): boolean {
    if (this.view.size > this.firstNew || this.#undo.length + this.#added.size > 0) return false;
    for (const [node, old] of this.before) {
      if (!sameFields(old, this.view.records.get(node))) return false;
    }
    return [...this.#pinsBefore].every(([node, old]) => sameJson(old, this.#pins.get(node)));
  }

  /** Refuses a pin to an item or a version that the transaction did not bring about. */
  checkPins(): void {
    const { view } = this;
    for (const [node, sets] of [...this.#pins, ...this.#added]) {
      if (view.records.get(node).selections?.some(({ set }) => set >= sets.length)) {
        refuse("invalid", `${quote(view.id(node))} has a selection in a support set that it lacks.`);
      }
      for (const set of sets) {
        for (const { id, version } of set) {
          const member = view.ids.find(id);
          if (member !== undefined && view.records.hasVersion(member, version)) continue;
          const subject = `${quote(view.id(node))} relies on ${quote(id)}`;
          forCommand(this.commandPinning?.(view.id(node), id), () => {
            if (member !== undefined) refuse("invalid", `${subject} at version ${version}, which does not exist.`);
            const others = view.ids.names.filter((_, other) => other !== node);
            refuse("unknown-item", `${subject}, which does not exist.${didYouMeanId(id, others)}`);
          });
        }
      }
    }
  }

  /** Hands the changes to the engine. Levels and statuses follow at the next `publish`. */
  link(): void {
    this.#linked = true;
    const { view } = this;
    for (const node of [...this.#added.keys()]) {
      // All its sets are judged again if its scope has changed.
      if (view.records.get(node).scope !== this.before.get(node)?.scope) this.setPins(node, this.pins(node));
      else this.#lastSets.set(node, view.engine.graph.lastSet[node]);
    }
    link(view, this.touched(), this.before, this.#pins, this.#added);
  }

  touched(): number[] {
    const nodes = [...this.before.keys()];
    for (let node = this.firstNew; node < this.view.size; node++) nodes.push(node);
    return nodes;
  }

  undo(): void {
    const { view } = this;
    for (const step of this.#undo.reverse()) step();
    for (const [node, last] of this.#lastSets) view.engine.cutSets(node, last);
    const ties = this.#linked ? { pins: this.#pinsBefore, cut: this.#added.keys() } : undefined;
    putBack(view, this.firstNew, this.before, ties);
    view.seq = this.stamp.seq - 1;
  }

  /** Its transaction is committed. The view remembers what it named, and how to go back before it. */
  keep(transaction: Transaction): void {
    const undoing: Undoing = {
      seq: this.stamp.seq,
      firstNew: this.firstNew,
      records: [...this.before],
      pins: [...this.#pinsBefore],
      addedSets: Array.from(this.#added, ([node, { length }]) => [node, length]),
      revised: this.#revised,
      rows: this.#rowsBefore,
    };
    this.view.journal.note(undoing, transaction);
    this.view.mentions.note(transaction);
  }

  #notePins(node: number, pins: Supports): void {
    if (!this.#pinning) return;
    for (const set of pins) for (const { id } of set) appendTo(this.#pinning, id, [node, pins]);
  }

  /** Two turns in one transaction cancel out. */
  #turned(next: ItemRecord, { turns = [] }: ItemRecord): ItemRecord {
    const { seq } = this.stamp;
    const now = turns.at(-1) === seq ? turns.slice(0, -1) : [...turns, seq];
    // Frozen here, so that the deep freeze does not go through it.
    return now.length > 0 ? { ...next, turns: Object.freeze(now) } : defined({ ...next, turns: undefined });
  }

  #archive(node: number, version: Version): void {
    if (node < this.firstNew) this.#revised.push(node);
    const lineage = this.view.records.lineage(node);
    if (!lineage) {
      this.rewrite(node, [version]);
      return;
    }
    lineage.push(version);
    this.#undo.push(() => lineage.pop());
  }
}

function sameFields(a: ItemRecord, b: ItemRecord): boolean {
  const fields = Object.keys(a) as (keyof ItemRecord)[];
  return fields.length === Object.keys(b).length && fields.every((key) => key === "seq" || sameJson(a[key], b[key]));
}
