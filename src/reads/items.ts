import { freeze } from "immer";
import type { Item, Kind, Status, Wording } from "../model/item.js";
import { defined } from "../model/json.js";
import { EVERYWHERE, meets, type Scope } from "../model/scope.js";
import { provenanceOf } from "../rules/evolve/standing.js";
import type { Version } from "../state/record.js";
import type { View } from "../state/view.js";

export function wordingOf(of: Version): Wording {
  const { version, text, data, force, scope = EVERYWHERE, fingerprint } = of;
  return defined({ version, text, data, force, scope, fingerprint, provenance: provenanceOf(of.stamp, of) });
}

/** An item without its supports, which can be many. */
export function factsOf(view: View, node: number): Omit<Item, "supports"> {
  const record = view.records.get(node);
  const { kind, authority, retraction, supersededBy, probe, expiresAt, answers, pinned, redacted, accepted } = record;
  const { doubt: _doubt, began: _began, ...effect } = record.effect ?? {};
  const id = view.id(node);
  return defined({
    id,
    kind,
    status: view.status(node),
    authority,
    ...wordingOf(record),
    disputes: accepted?.disputes ? [...accepted.disputes, ...(record.disputes ?? [])] : record.disputes,
    proposals: view.tables.proposalsByItem.get(id),
    accepted: accepted && (true as const),
    retraction,
    supersededBy,
    probe,
    expiresAt,
    answers,
    pinned,
    redacted,
    ...effect,
    stale: record.effect && view.columns.stale.values[node] === 1,
  });
}

export function itemAt(view: View, node: number): Item {
  const supports = view.records.get(node).accepted?.supports ?? view.pins(node);
  return freeze(Object.assign(factsOf(view, node), { supports }), true);
}

export function inScope(view: View, node: number, scope: Scope | undefined): boolean {
  return !scope || !view.columns.scoped.values[node] || meets(view.records.get(node).scope, scope);
}

export function findNodes(
  view: View,
  { kind, status, scope }: { kind?: Kind; status?: Status; scope?: Scope },
): number[] {
  const nodes = kind ? view.ofKind(kind) : status ? view.withStatus(status) : [...view.ids.names.keys()];
  return nodes.filter((node) => (!status || view.status(node) === status) && inScope(view, node, scope));
}

/** All that an item has said, oldest first. */
export function versionsOf(view: View, node: number): Version[] {
  return [...(view.records.lineage(node)?.versions ?? []), view.records.get(node)];
}

export function versionsAt(view: View, node: number): readonly Wording[] {
  return freeze(versionsOf(view, node).map(wordingOf), true);
}
