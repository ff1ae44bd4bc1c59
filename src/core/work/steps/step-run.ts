import { addTo } from "../../model/collections.js";
import { refuse } from "../../model/errors.js";
import { type Item, isWithdrawn, levelOf, type Pin } from "../../model/item.js";
import { canonical, defined } from "../../model/json.js";
import type { Scope } from "../../model/scope.js";
import type { Selection, Selector } from "../../model/selection.js";
import { quote } from "../../model/wording.js";
import { isMatch } from "../../rules/decide/selections.js";
import { taskOf } from "../../rules/decide/steps.js";
import { Ancestry } from "../../state/ancestry.js";
import { alwaysBriefed, selected } from "../../state/matches.js";
import { isPresent } from "../../state/record.js";
import type { View } from "../../state/view.js";

/** One run of a step, and all that it has read, absences included. */
export class StepRun {
  readonly id: string;
  readonly fence: number;
  readonly view: View;
  /** The steps that it has asked for. */
  readonly nested = new Set<string>();
  /** The run that it was asked for in, of this ledger or another. */
  within?: StepRun;
  readonly #pins = new Map<string, Pin>();
  /** The ids that were asked for outright. */
  readonly #named = new Set<string>();
  /** For each selector, the ids that it gave every time. */
  readonly #selected = new Map<string, { readonly all: Selector; ids: ReadonlySet<string> }>();
  readonly #others = new Map<string, Selection>();
  /** What it read without `use`: for each id, the versions that it saw, with `undefined` for an absence. */
  readonly #glances = new Map<string, Set<number | undefined>>();
  readonly #written = new Set<string>();
  isOver = false;
  /** Present once it has taken a brief. */
  firstBrief?: { readonly task?: string };

  constructor(view: View, id: string, fence: number) {
    this.view = view;
    this.id = id;
    this.fence = fence;
  }

  checkRunning(): void {
    if (!this.isOver) return;
    refuse("invalid", `${quote(this.id)} has returned, so it is too late to use an item.`, "Is an await missing?");
  }

  /** Relies on a version of an item that was asked for by name. */
  pin(id: string, version: number): void {
    this.#named.add(id);
    this.#pin(id, version);
  }

  /** The node of an item that can be relied on. If it cannot, the step relies on that, since it may catch the refusal. */
  find(id: string): number | undefined {
    const { view } = this;
    const node = view.ids.find(id);
    if (node !== undefined && levelOf(view.status(node)) > 0) return node;
    this.#note({ unless: id });
    // No selection can wait on a derived status. With both, the step stays reopened until it has run again.
    if (node !== undefined && isPresent(view.records.get(node))) this.pin(id, view.records.get(node).version);
    return undefined;
  }

  /** Relies on an item as it was read outside `use`, whatever its status, or on its absence. */
  glance(id: string, item?: Pick<Item, "version" | "status">): void {
    addTo(this.#glances, id, item && item.status !== "gone" && !isWithdrawn(item.status) ? item.version : undefined);
  }

  /** Relies on a listing: on each item that fits, and on there being no others. It gives them in order of id. */
  glanceAll(all: Selector): number[] {
    const { view } = this;
    const nodes = selected(view, all, view.ids.find(this.id)).sort((a, b) => (view.id(a) < view.id(b) ? -1 : 1));
    for (const node of nodes) this.#pin(view.id(node), view.records.get(node).version);
    this.#select(all, new Set(nodes.map((node) => view.id(node))));
    return nodes;
  }

  /** Relies on the items that the step closes over. As `use` does, it refuses one that has fallen since it was read. */
  closesOver(items: readonly Item[]): void {
    const { view } = this;
    for (const item of items) {
      const { id, status } = item;
      const isAbsence = status === "gone" || isWithdrawn(status);
      if (!isAbsence && levelOf(view.status(view.node(id))) === 0 && !this.follows(id)) {
        this.find(id);
        this.refuseUse(id);
      }
      this.glance(id, item);
    }
  }

  /** A step that looks whether an item is there, and then writes it, is not outdated by that. */
  wrote(id: string): void {
    this.#written.add(id);
    this.#glances.delete(id);
  }

  /** Relies on what a model was shown, even if the step has written that itself, as it does a tool's result. */
  shown(id: string, item: Pick<Item, "version" | "status">): void {
    if (this.#written.delete(id)) this.#glances.delete(id);
    this.glance(id, item);
  }

  /** Whether an item is the step's own, or rests on it. Relying on one would make a ring, which never holds. */
  follows(id: string, ancestry = new Ancestry(this.view.engine.graph)): boolean {
    const [node, own] = [this.view.ids.find(id), this.view.ids.find(this.id)];
    return id === this.id || (node !== undefined && own !== undefined && ancestry.restsOn(node, own));
  }

  refuseUse(id: string): never {
    const status = this.view.status(this.view.node(id));
    return refuse("unsupported", `${quote(this.id)} uses ${quote(id)}, which is ${status}.`);
  }

  /** The same for `use.all`, which refuses a listing that has an item that is out. */
  all(all: Selector): number[] {
    const nodes = this.glanceAll(all);
    const broken = nodes.find((node) => levelOf(this.view.status(node)) === 0);
    if (broken === undefined) return nodes;
    this.#note({ unless: this.view.id(broken) });
    return this.refuseUse(this.view.id(broken));
  }

  /** Relies on the rules of a scope, and on what the other items that every brief holds say. */
  briefed(scope: Scope | undefined): void {
    const { view } = this;
    const pinned = alwaysBriefed(view, scope)
      .map((node) => ({ id: view.id(node), version: view.records.get(node).version }))
      .filter(({ id }) => id !== this.id);
    this.firstBrief ??= { task: taskOf(view) };
    this.#note(defined({ pinned, scope }));
    this.all(defined({ kind: "instruction", scope }));
  }

  /** Takes on what an inner step had read when it threw, since that is what made it throw. */
  absorb(inner: StepRun): void {
    this.firstBrief ??= inner.firstBrief;
    for (const { id, version } of inner.#pins.values()) if (id !== this.id) this.#pin(id, version);
    for (const [id, versions] of inner.#glances) for (const version of versions) addTo(this.#glances, id, version);
    for (const id of inner.#written) this.wrote(id);
    for (const id of inner.#named) this.#named.add(id);
    for (const { all, ids } of inner.#selected.values()) this.#select(all, ids);
    for (const selection of inner.#others.values()) {
      if (!("unless" in selection) || selection.unless !== this.id) this.#note(selection);
    }
  }

  /** The support set that all this comes to. */
  end(): { pins: Pin[]; selections: Selection[] } {
    this.isOver = true;
    const ancestry = new Ancestry(this.view.engine.graph);
    for (const [id, versions] of this.#glances) {
      if (this.#written.has(id) || this.follows(id, ancestry)) continue;
      for (const version of versions) {
        if (version === undefined) this.#note({ unless: id });
        else this.pin(id, version);
      }
    }
    const pins = [...this.#pins.values()];
    const selections = [...this.#selected.values()].map(({ all, ids }): Selection => {
      const matches = pins.filter((pin) => isMatch(this.view, all, pin)).map(({ id }) => id);
      // One that came after the selection was made would otherwise pass for one that it gave.
      for (const id of matches) if (!ids.has(id)) this.#note({ unless: id });
      const named = [...new Set(matches.filter((id) => this.#named.has(id)))];
      return named.length > 0 ? { all, named } : { all };
    });
    return { pins, selections: [...selections, ...this.#others.values()] };
  }

  #pin(id: string, version: number): void {
    this.#pins.set(`${version} ${id}`, { id, version });
  }

  #select(all: Selector, ids: ReadonlySet<string>): void {
    const earlier = this.#selected.get(canonical(all));
    if (earlier) earlier.ids = new Set([...ids].filter((id) => earlier.ids.has(id)));
    else this.#selected.set(canonical(all), { all, ids });
  }

  #note(selection: Selection): void {
    this.#others.set(canonical(selection), selection);
  }
}
