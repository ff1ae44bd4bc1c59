import { lower } from "../../model/authority.js";
import { refuse } from "../../model/errors.js";
import { isBound, isWithdrawn, type Pin } from "../../model/item.js";
import { defined } from "../../model/json.js";
import { sameScope } from "../../model/scope.js";
import type { PlacedSelection } from "../../model/selection.js";
import { type CarriedWording, type SliceResult, sealed } from "../../model/slice.js";
import { inScope, versionsOf, wordingOf } from "../../reads/items.js";
import { listedIn, reaches } from "../../rules/review.js";
import type { Version } from "../../state/record.js";
import { lastTicket } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import { carry } from "./cut.js";
import { maskedContent } from "./privacy.js";

/**
 * The outdated versions of an item that are still pinned. The sender numbers versions its own way, so it needs their
 * content.
 */
function pinnedOldWordings(view: View, node: number): CarriedWording[] {
  const { graph } = view.engine;
  const versions = new Set<number>();
  for (let use = graph.useStart[node], end = use + graph.useCount[node]; use < end; use++) {
    if (graph.useSet[use] < 0) versions.add(graph.tag[graph.useLink[use]]);
  }
  return [...versions]
    .sort((a, b) => a - b)
    .map((version) => {
      const { provenance: _, ...wording } = wordingOf(view.records.version(node, version) as Version);
      return wording;
    });
}

/** How the rules that an item was written under differ from those of the last slice. */
function rulesWhenWritten(view: View, node: number, rules: readonly number[]): { heeded?: Pin[]; review?: true } {
  const { seq } = view.records.get(node);
  const heeded: Pin[] = [];
  let review: true | undefined;
  for (const rule of rules) {
    const [then, now] = [view.records.versionAt(rule, seq), view.records.get(rule)];
    const isLifted = isWithdrawn(view.status(rule));
    if (then && view.records.wasPresent(rule, seq) && reaches(view, then, node))
      heeded.push({ id: view.id(rule), version: then.version });
    else if (!isLifted && reaches(view, now, node)) review = true;
  }
  return { heeded: ifAny(heeded), review };
}

function changedAt(view: View, node: number): number {
  const { meaning, scope } = view.records.get(node);
  const versions = versionsOf(view, node);
  const other = versions.findLastIndex((old) => old.meaning !== meaning || !sameScope(old.scope, scope));
  return versions[other + 1].stamp.seq;
}

const ifAny = <T>(values: T[]): T[] | undefined => (values.length > 0 ? values : undefined);

/**
 * An `unless` for each item that has come to match a selection. The sender could not tell that those came after the
 * work.
 */
function newcomers(view: View, node: number): PlacedSelection[] {
  return view
    .setsOf(node)
    .flatMap((needs, set) =>
      needs.flatMap(({ member, breach }) => (breach === "added" ? [{ unless: view.id(member), set }] : [])),
    );
}

export function result(view: View): SliceResult {
  const ticket =
    lastTicket(view.tables) ?? refuse("invalid", "This ledger has accepted no slice, so it has no result to give.");
  const isOwn = (node: number): boolean => !view.records.get(node).accepted;
  const nodes = [...view.ids.names.keys()];
  const given = nodes.filter((node) => view.records.get(node).accepted?.origin === ticket.origin);
  const rules = given.filter((node) => view.kind(node) === "instruction");
  const listed = listedIn(view);
  // The sender reviews work under its own rules. Work under a change that only the delegate has arrives `unverified`.
  const isDoubted = (node: number): boolean =>
    view.kind(node) !== "effect" && listed.get(node)?.some((lag) => isOwn(lag.node)) === true;

  const items = nodes.filter(isOwn).map((node) => {
    const item = carry(view, node);
    const { seq, unverified, trouble, supersededBy, effect } = view.records.get(node);
    const differing = rules.filter((rule) => view.records.get(rule).seq > seq || !inScope(view, rule, ticket.scope));
    // A replaced effect is never stale, so it arrives resting on nothing.
    const supports = (effect?.replacedBy === undefined ? view.engine.graph.setsOf(node) : []).map((links, set) =>
      links.map(({ member, current }, at) => {
        const pin = item.supports[set][at];
        return current && isOwn(member) ? { ...pin, version: view.records.get(member).version } : pin;
      }),
    );
    return defined({
      // An effect's input may hold the delegate's credentials. Other work goes whole, since the sender asked for it.
      ...(effect ? maskedContent(item) : item),
      supports,
      selections: ifAny([...(item.selections ?? []), ...newcomers(view, node)]),
      outdated: view.records.get(node).step?.wanted && (true as const),
      seq,
      supersededBy,
      authority: lower(item.authority, "agent"),
      disputes: item.disputes?.map((dispute) => ({ ...dispute, authority: lower(dispute.authority, "agent") })),
      earlier: ifAny(pinnedOldWordings(view, node)),
      changedAt: changedAt(view, node),
      ...(isBound(item.kind) && rulesWhenWritten(view, node, differing)),
      unverified: unverified ?? ((trouble && item.status !== "gone") || isDoubted(node) ? (true as const) : undefined),
    });
  });
  const disputes = given.flatMap((node) =>
    (view.records.get(node).disputes ?? []).map(({ seq, reason }) => defined({ id: view.id(node), seq, reason })),
  );
  return sealed("reliance-result", { origin: view.identity, seq: view.seq, ticket, items, disputes });
}
