import { ascending } from "../model/collections.js";
import { type Item, KINDS, type Kind, STATUSES, type Status, type Wording } from "../model/item.js";
import { defined, frozen } from "../model/json.js";
import { changesBetween, OWN_CODE } from "../model/reruns.js";
import { EVERYWHERE, meets, type Scope } from "../model/scope.js";
import { asTitle } from "../model/wording.js";
import { firstRivals } from "../state/conflicts.js";
import { otherChatsMarks } from "../state/owners.js";
import { provenanceOf, SHOWN, type Version } from "../state/record.js";
import { approvalOf } from "../state/tables.js";
import type { View } from "../state/view.js";
import { leaseOf } from "./effects.js";

export function wordingOf(of: Version): Wording {
  const { version, text, data, force, scope = EVERYWHERE, fingerprint } = of;
  return defined({ version, text, data, force, scope, fingerprint, provenance: provenanceOf(of.stamp, of) });
}

const firstLineOf = (text: string): string => asTitle(/\S.{0,200}/.exec(text)?.[0].trimEnd() ?? "");

/** An item without its supports, which can be many. */
export function factsOf(view: View, node: number): Omit<Item, "supports"> {
  const record = view.records.get(node);
  const {
    kind,
    authority,
    version,
    text,
    data,
    force,
    scope = EVERYWHERE,
    fingerprint,
    accepted,
    effect,
    step,
  } = record;
  const id = view.id(node);
  const changed = step?.wanted ? changesBetween(step, step.wanted) : step?.changed && Object.keys(step.changed);
  const mayRetry = effect?.phase === "failed" && view.engine.support(node) > 0;
  const approval = mayRetry ? approvalOf(view.tables, { id, series: effect.series }) : undefined;
  const rivals = view.columns.conflict.values[node] ? firstRivals(view, node, 10) : undefined;
  const facts: Record<string, unknown> = defined({
    id,
    kind,
    title: record.title ?? (firstLineOf(text) || id),
    status: view.status(node),
    authority,
    version,
    text,
    data,
    force,
    scope,
    fingerprint,
    provenance: provenanceOf(record.stamp, record),
    disputes: accepted?.disputes ? [...accepted.disputes, ...(record.disputes ?? [])] : record.disputes,
    proposals: view.tables.proposalsByItem.get(id),
    accepted: accepted && true,
    selections: (accepted ?? record).selections,
    conflictsWith: rivals?.map((rival) => view.id(rival)),
    outdated: step?.wanted && (changed?.includes(OWN_CODE) ? "code" : "inputs"),
    changed: changed?.length ? changed : undefined,
    unseen: step?.unseen,
    approval: approval?.answer === "approved" && approval.effect === id ? approval.proposal : undefined,
    lease: effect && leaseOf(view, id),
    stale: effect && view.columns.stale.values[node] === 1,
  } satisfies Partial<Item>);
  for (const name of SHOWN.record) if (record[name] !== undefined) facts[name] = record[name];
  if (effect) for (const name of SHOWN.effect) if (effect[name] !== undefined) facts[name] = effect[name];
  return facts as Omit<Item, "supports">;
}

export function itemAt(view: View, node: number): Item {
  const pins = view.records.get(node).accepted?.supports ?? view.pins(node);
  // One set with nothing but selections in it pins what a foundation does.
  const supports = pins.length === 1 && pins[0].length === 0 ? [] : pins;
  return frozen(Object.assign(factsOf(view, node), { supports }));
}

export function inScope(view: View, node: number, scope: Scope | undefined): boolean {
  return !scope || !view.columns.scoped.values[node] || meets(view.records.get(node).scope, scope);
}

export interface ItemFilter {
  readonly kind?: Kind;
  readonly status?: Status;
  readonly scope?: Scope;
  readonly prefix?: string;
  readonly session?: string;
  /** The node that ended the page before. */
  readonly after?: number;
  readonly limit?: number;
  readonly newestFirst?: boolean;
}

function nextUnmarked(owners: Uint8Array, marks: Uint8Array, from: number, step: number): number {
  let node = from;
  while (node >= 0 && node < owners.length && marks[owners[node]] === 1) node += step;
  return node;
}

/** A page of items. It reads no further than the page's end. */
export function findNodes(view: View, filter: ItemFilter): number[] {
  const { kind, status, scope, prefix, session, after, limit, newestFirst } = filter;
  const step = newestFirst ? -1 : 1;
  const isForRules = scope && (kind === "instruction" || kind === "criterion");
  const indexed = session !== undefined ? view.inSession(session) : isForRules && view.rulesFor(kind, scope);
  let place = newestFirst && indexed ? indexed.length - 1 : 0;
  const [isOthers, owners] = [otherChatsMarks(scope), view.columns.owner.values];
  const advance = (from: number): number => {
    if (indexed) {
      while ((from - indexed[place]) * step > 0) place += step;
      return indexed[place] ?? -1;
    }
    // Beside many chats, nearly all of a kind is theirs, and a search for each would cost more than passing over it.
    if (isOthers) return nextUnmarked(owners, isOthers, from, step);
    if (kind) return view.columns.kind.next(KINDS.indexOf(kind), from, step);
    return status ? view.columns.status.next(STATUSES.indexOf(status), from, step) : from;
  };
  const nodes: number[] = [];
  let node = advance((after ?? (newestFirst ? view.size : -1)) + step);
  for (; node >= 0 && node < view.size && nodes.length !== limit; node = advance(node + step)) {
    if ((kind && view.kind(node) !== kind) || (status && view.status(node) !== status)) continue;
    if ((!prefix || view.id(node).startsWith(prefix)) && inScope(view, node, scope)) nodes.push(node);
  }
  return nodes;
}

/** The items that pin this one, in creation order. */
export function dependentsOf(view: View, node: number): readonly string[] {
  return Object.freeze(ascending(view.engine.graph.dependentsOf(node)).map((dependent) => view.id(dependent)));
}

/** All that an item has said, oldest first. */
export function versionsOf(view: View, node: number): Version[] {
  return [...(view.records.lineage(node)?.versions ?? []), view.records.get(node)];
}

export function versionsAt(view: View, node: number): readonly Wording[] {
  return frozen(versionsOf(view, node).map(wordingOf));
}
