import { refuse } from "../../model/errors.js";
import { levelOf, type Pin } from "../../model/item.js";
import { canonical, defined } from "../../model/json.js";
import type { Scope } from "../../model/scope.js";
import type { Selection, Selector } from "../../model/selection.js";
import { quote } from "../../model/wording.js";
import { isMatch } from "../../rules/decide/selections.js";
import { taskOf } from "../../rules/decide/steps.js";
import { alwaysBriefed, selected } from "../../state/matches.js";
import { isPresent } from "../../state/record.js";
import type { View } from "../../state/view.js";

/** All that one run of a step has read, absences included. */
export class Reading {
  readonly id: string;
  readonly #view: View;
  readonly #pins = new Map<string, Pin>();
  /** The ids that were asked for outright. */
  readonly #named = new Set<string>();
  /** For each selector, the ids that it gave every time. */
  readonly #selected = new Map<string, { readonly all: Selector; ids: ReadonlySet<string> }>();
  readonly #others = new Map<string, Selection>();
  isOver = false;
  /** Present once it has taken a brief. */
  firstBrief?: { readonly task?: string };

  constructor(view: View, id: string) {
    this.#view = view;
    this.id = id;
  }

  checkRunning(): void {
    if (!this.isOver) return;
    refuse("invalid", `${quote(this.id)} has returned, so it is too late to use an item. Is an await missing?`);
  }

  /** Relies on a version of an item that was asked for by name. */
  pin(id: string, version: number): void {
    this.#named.add(id);
    this.#pin(id, version);
  }

  /** The node of an item that can be relied on. If it cannot, the step relies on that, since it may catch the refusal. */
  find(id: string): number | undefined {
    const view = this.#view;
    const node = view.ids.find(id);
    if (node !== undefined && levelOf(view.status(node)) > 0) return node;
    this.#note({ unless: id });
    // No selection can wait on a derived status. With both, the step stays reopened until it has run again.
    if (node !== undefined && isPresent(view.records.get(node))) this.pin(id, view.records.get(node).version);
    return undefined;
  }

  refuseUse(id: string): never {
    const status = this.#view.status(this.#view.node(id));
    return refuse("unsupported", `${quote(this.id)} uses ${quote(id)}, which is ${status}.`);
  }

  /** The nodes that a selector selects, in order of id. */
  all(all: Selector): number[] {
    const view = this.#view;
    const nodes = selected(view, all, view.ids.find(this.id)).sort((a, b) => (view.id(a) < view.id(b) ? -1 : 1));
    for (const node of nodes) this.#pin(view.id(node), view.records.get(node).version);
    this.#select(all, new Set(nodes.map((node) => view.id(node))));
    const broken = nodes.find((node) => levelOf(view.status(node)) === 0);
    if (broken === undefined) return nodes;
    this.#note({ unless: view.id(broken) });
    return this.refuseUse(view.id(broken));
  }

  /** Relies on the rules of a scope, and on what the other items that every brief holds say. */
  briefed(scope: Scope | undefined): void {
    const view = this.#view;
    const pinned = alwaysBriefed(view, scope)
      .map((node) => ({ id: view.id(node), version: view.records.get(node).version }))
      .filter(({ id }) => id !== this.id);
    this.firstBrief ??= { task: taskOf(view) };
    this.#note(defined({ pinned, scope }));
    this.all(defined({ kind: "instruction", scope }));
  }

  /** Takes on what an inner step had read when it threw, since that is what made it throw. */
  absorb(inner: Reading): void {
    this.firstBrief ??= inner.firstBrief;
    for (const { id, version } of inner.#pins.values()) if (id !== this.id) this.#pin(id, version);
    for (const id of inner.#named) this.#named.add(id);
    for (const { all, ids } of inner.#selected.values()) this.#select(all, ids);
    for (const selection of inner.#others.values()) {
      if (!("unless" in selection) || selection.unless !== this.id) this.#note(selection);
    }
  }

  /** The support set that all this comes to. */
  end(): { pins: Pin[]; selections: Selection[] } {
    this.isOver = true;
    const pins = [...this.#pins.values()];
    const selections = [...this.#selected.values()].map(({ all, ids }): Selection => {
      const matches = pins.filter((pin) => isMatch(this.#view, all, pin)).map(({ id }) => id);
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
