import { ascending } from "../model/collections.js";
import { type Item, isBinding, KINDS, type Kind, STATUSES, type Status, type Wording } from "../model/item.js";
import { defined, frozen } from "../model/json.js";
import { changesBetween, OWN_CODE } from "../model/reruns.js";
import { EVERYWHERE, meets, type Scope, type ScopeInput } from "../model/scope.js";
import { asTitle } from "../model/wording.js";
import { nodesFrom } from "../state/columns.js";
import { firstRivals } from "../state/conflicts.js";
import { ownersIn } from "../state/owners.js";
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
  const { kind, authority, version, text, data, force, scope = EVERYWHERE, fingerprint } = record;
  const { accepted, effect, step } = record;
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
    conflictsWith: rivals && view.idsOf(rivals),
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

/** Which items to list. */
export interface ItemsOptions {
  readonly kind?: Kind;
  readonly status?: Status;
  /** Items whose scope meets this one. */
  readonly scope?: ScopeInput;
  /** Items whose id begins so. */
  readonly prefix?: string;
  /** The items of one chat, run or coding session. */
  readonly session?: string;
  /** The id of the item that ended the page before. */
  readonly after?: string;
  readonly limit?: number;
  readonly newestFirst?: boolean;
}

type ItemFilter = Omit<ItemsOptions, "scope"> & { readonly scope?: Scope };

/** The nodes that could fit a filter, from a node on, by the narrowest index that there is for it. */
function candidatesFrom(view: View, { kind, status, scope, session }: ItemFilter, from: number, step: 1 | -1) {
  const { columns, indexes } = view;
  const listed =
    session !== undefined ? view.inSession(session) : scope && isBinding(kind) && view.rulesFor(kind, scope);
  if (listed) return nodesFrom(from, step, listed, () => -1);
  // Beside many chats, nearly all the items of a kind are other chats'.
  const ofChats = ownersIn({ conversation: scope?.conversation ?? [] }).map((chat) => indexes.owned.get(chat) ?? []);
  return nodesFrom(from, step, ascending(([] as number[]).concat(...ofChats)), (node) => {
    if (scope?.conversation) return columns.ownedByChat.next(0, node, step);
    if (kind) return columns.kind.next(KINDS.indexOf(kind), node, step);
    if (status) return columns.status.next(STATUSES.indexOf(status), node, step);
    return node < view.size ? node : -1;
  });
}

/** A page of items. It reads no further than the page's end. */
export function findNodes(view: View, filter: ItemFilter): number[] {
  const { kind, status, scope, prefix, after, limit, newestFirst } = filter;
  const step = newestFirst ? -1 : 1;
  const first = newestFirst ? view.size - 1 : 0;
  const nodes: number[] = [];
  for (const node of candidatesFrom(view, filter, after === undefined ? first : view.node(after) + step, step)) {
    if (nodes.length === limit) break;
    if ((kind && view.kind(node) !== kind) || (status && view.status(node) !== status)) continue;
    if ((!prefix || view.id(node).startsWith(prefix)) && inScope(view, node, scope)) nodes.push(node);
  }
  return nodes;
}

/** All that an item has said, oldest first. */
export function versionsOf(view: View, node: number): Version[] {
  return [...(view.records.lineage(node)?.versions ?? []), view.records.get(node)];
}
