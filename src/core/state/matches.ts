import { ascending } from "../model/collections.js";
import { isBinding, isWithdrawn } from "../model/item.js";
import { meets, type Scope } from "../model/scope.js";
import { fits, type Selector } from "../model/selection.js";
import { Ancestry } from "./ancestry.js";
import { ownersIn, readersOf, THE_PROGRAM } from "./owners.js";
import { type ItemRecord, isPresent, ownStatus } from "./record.js";
import type { View } from "./view.js";

/** Every item that could match at any position, and perhaps others. An item's id and kind never change. */
export function candidates(view: View, { kind, prefix }: Selector): number[] {
  if (prefix) return view.withPrefix(prefix);
  const nodes = kind ? view.ofKind(kind) : [];
  // The columns do not know the items of a transaction that is still being decided.
  for (let node = kind ? view.columns.kind.size : 0; node < view.size; node++) nodes.push(node);
  return nodes;
}

/** Every item that could match now. */
export function presentCandidates(view: View, selector: Selector): number[] {
  const { kind, prefix, scope } = selector;
  return !prefix && isBinding(kind) ? view.rulesFor(kind, scope) : candidates(view, selector);
}

/** Whether an item fits a selector, as it is or as it was at a version. */
export function fitsAt(view: View, selector: Selector, node: number, version?: number): boolean {
  const record = view.records.get(node);
  const said = version === undefined ? record : view.records.version(node, version);
  if (!said || !fits(selector, { id: view.id(node), kind: record.kind, scope: said.scope })) return false;
  if (!said.scope || !isBinding(selector.kind)) return true;
  // A selection of rules matches what a brief for its scope would hold, so one chat's rules do not reopen an unscoped
  // step.
  const [readers, asking] = [readersOf(record, said.scope), ownersIn(selector.scope)];
  return readers.length === 0 || (asking.length > 0 ? asking : [THE_PROGRAM]).some((one) => readers.includes(one));
}

export function matches(view: View, selector: Selector, node: number): boolean {
  return fitsAt(view, selector, node) && isPresent(view.records.get(node));
}

export function matchedAt(view: View, selector: Selector, node: number, seq: number): boolean {
  const then = view.records.versionAt(node, seq);
  return then !== undefined && fitsAt(view, selector, node, then.version) && view.records.wasPresent(node, seq);
}

/** What a selector selects now for an item, which need not exist yet. In no fixed order. */
export function selected(view: View, selector: Selector, dependent: number | undefined): number[] {
  const ancestry = new Ancestry(view.engine.graph);
  const makesRing = (node: number): boolean => dependent !== undefined && ancestry.restsOn(node, dependent);
  return presentCandidates(view, selector).filter((node) => matches(view, selector, node) && !makesRing(node));
}

/** Whether every brief for the scope gives this item beside the rules. */
export function isAlwaysBriefed(record: ItemRecord, scope?: Scope): boolean {
  const isWanted = record.kind === "criterion" || (record.pinned === true && record.kind !== "instruction");
  return isWanted && !isWithdrawn(ownStatus(record)) && meets(record.scope, scope);
}

export function alwaysBriefed(view: View, scope?: Scope): number[] {
  const nodes = ascending(view.rulesFor("criterion", scope).concat(view.columns.pinned.where(1)));
  return nodes.filter((node) => isAlwaysBriefed(view.records.get(node), scope));
}

export function tookBrief({ selections }: ItemRecord): boolean {
  return selections?.some((selection) => "pinned" in selection) ?? false;
}

/**
 * Whether a pinned item rests on this reader of a brief, or on a later one. The reader then ignores it. Otherwise two
 * steps whose results are pinned would each be in the other's brief, and reopen each other for ever.
 */
export function followsReader(view: View, ancestry: Ancestry, node: number, reader: number): boolean {
  for (const ground of ancestry.beneath(node)) {
    if (ground === reader || (ground > reader && tookBrief(view.records.get(ground)))) return true;
  }
  return false;
}
