import { outranks } from "../../model/authority.js";
import { refuse } from "../../model/errors.js";
import type { EventOf } from "../../model/events.js";
import { isWithdrawn } from "../../model/item.js";
import { defined, sameJson } from "../../model/json.js";
import type { Repair } from "../../model/repair.js";
import { isEverywhere } from "../../model/scope.js";
import { type CarriedItem, parseSlice, type Slice } from "../../model/slice.js";
import { quote } from "../../model/wording.js";
import { inScope, versionsOf } from "../../reads/items.js";
import { inForce } from "../../reads/outstanding.js";
import { type Deciding, target } from "../../rules/decide/context.js";
import { listForReview } from "../../rules/decide/new-rules.js";
import { checkOrder } from "../../rules/decide/order.js";
import { reviseItem } from "../../rules/decide/revise.js";
import { clearDoubt } from "../../rules/decide/standing.js";
import { noteTask } from "../../rules/decide/steps.js";
import { reaches } from "../../rules/review.js";
import { ownStatus, type Version } from "../../state/record.js";
import type { Handle } from "../../work/handle.js";
import { submitWith } from "../../work/submit.js";
import { carry, idsIn } from "./cut.js";
import { contentKey } from "./delegates.js";
import { maskedContent, withOwnersOf } from "./privacy.js";

type Accepted = EventOf<"accepted">;

function arrival(slice: Slice, item: CarriedItem, versions: ReadonlyMap<string, number>): Accepted {
  const { grounds = idsIn(item.supports), stale, delegate, conflictsWith, scope, ...fields } = item;
  // The sender's pins may be outdated, or name items outside the slice. Links among the slice's items let a dispute
  // spread here.
  const links = grounds.map((set) =>
    set.map((id) => ({ id, version: versions.get(id) ?? refuse("invalid", `The slice lacks ${quote(id)}.`) })),
  );
  return { type: "accepted", ...fields, scope: isEverywhere(scope) ? undefined : scope, links, origin: slice.origin };
}

/** The `accepted` event that describes an item as it stands here, to compare with what a newer slice says of it. */
function acceptedSoFar({ view }: Deciding, node: number): Accepted | undefined {
  const { accepted, meaning, scope, expiresAt } = view.records.get(node);
  if (!accepted) return undefined;
  const disputes = accepted.disputes?.map(({ actor, authority, reason }) => defined({ actor, authority, reason }));
  return {
    type: "accepted",
    ...carry(view, node),
    ...accepted,
    disputes,
    meaning,
    scope,
    expiresAt,
    links: view.pins(node),
  };
}

/**
 * The delegate's own item, which the sender merged and has sent back. It stays the delegate's, and takes on the
 * sender's correction.
 */
function takeBack(context: Deciding, slice: Slice, item: CarriedItem): void {
  const own = target(context, item.id);
  const { text, data, force, scope } = item;
  const versions = versionsOf(context.view, own.node);
  const said = new Set(
    [...versions, ...versions.map((each) => maskedContent(withOwnersOf(slice.scope, each)))].map(contentKey),
  );
  const isRedacted = own.record.redacted || (text === "" && data === undefined);
  if (own.record.effect || isRedacted || said.has(contentKey(item))) return;
  reviseItem(context, own, { text, data, force, scope, exactData: true, reason: "The slice's sender corrected it." });
}

/**
 * Lists the delegate's work under each `must` that the slice has changed. A merge would reopen that work, with or
 * without an edge.
 */
function listOutrun(context: Deciding, rules: ReadonlyMap<string, Version>): void {
  const { view, draft } = context;
  if (rules.size === 0) return;
  for (const node of [...view.ofKind("decision"), ...view.ofKind("artifact")]) {
    if (view.records.get(node).accepted) continue;
    const lags = [...rules].flatMap(([id, rule]) =>
      reaches(view, rule, node) ? { id, seq: draft.stamp.seq - 1 } : [],
    );
    listForReview(context, node, lags);
  }
}

function takeInSlice(context: Deciding, slice: Slice): void {
  const { view, actor } = context;
  const { type, format, items, ...ticket } = slice;
  const { origin, seq } = ticket;
  const last = view.tables.slices.get(origin);
  if (outranks("user", actor.authority)) {
    refuse("authority", `Accepting a slice takes user authority, and ${quote(actor.name)} has ${actor.authority}.`);
  }
  if (origin === view.identity)
    refuse("invalid", "This slice came from this ledger.", "A delegate that shares it works through as().");
  if (last && last.seq > seq)
    refuse(
      "conflict",
      `This slice is from its sender's seq ${seq}, and a newer one, from seq ${last.seq}, has been accepted.`,
    );
  const versions = new Map(items.map(({ id, version }) => [id, version]));
  for (const id of ticket.for) if (!versions.has(id)) refuse("invalid", `The slice lacks ${quote(id)}.`);

  const returned = new Set(items.filter(({ id, delegate }) => delegate === view.identity && view.recordOf(id)));
  for (const item of returned) {
    takeBack(context, slice, item);
    versions.set(item.id, view.records.get(view.node(item.id)).version);
  }

  const events = items.flatMap((item) => {
    if (returned.has(item)) return [];
    const next = arrival(slice, item, versions);
    const node = view.ids.find(item.id);
    if (node === undefined) return [next];
    const old = acceptedSoFar(context, node);
    if (old?.origin !== origin || old.kind !== item.kind)
      refuse("exists", `${quote(item.id)} exists here, and did not come from this sender.`);
    if (old.version > item.version)
      refuse("conflict", `This slice has an older version of ${quote(item.id)} than was accepted.`);
    context.named.add(node);
    return sameJson(old, next) ? [] : [next];
  });
  // A slice holds every rule in force within its scope, so one that it lacks has been lifted.
  for (const node of [...inForce(view, "instruction"), ...inForce(view, "criterion")]) {
    const old = versions.has(view.id(node)) ? undefined : acceptedSoFar(context, node);
    if (old?.origin === origin && inScope(view, node, ticket.scope)) events.push({ ...old, status: "retracted" });
  }

  const changedRules = new Map<string, Version>();
  for (const event of events) {
    const old = view.recordOf(event.id);
    context.emit(event);
    checkOrder(context, event.id, event.kind, event.after);
    if (!old) continue;
    const isCorrected = old.meaning !== event.meaning;
    if (isCorrected) clearDoubt(context, target(context, event.id), {});
    if (old.force === "must" && !isWithdrawn(ownStatus(old)) && (isCorrected || isWithdrawn(event.status)))
      changedRules.set(event.id, old);
  }
  for (const [name, limit] of Object.entries(ticket.budget)) {
    if (view.tables.budgets.get(name)?.limit !== limit)
      context.emit({ type: "budgeted", name, limit, authority: actor.authority });
  }
  if (!sameJson(last?.ticket, ticket)) context.emit({ type: "received", name: origin, seq, ticket });
  noteTask(context);
  listOutrun(context, changedRules);
}

export async function accept(handle: Handle, input: unknown): Promise<Repair> {
  const slice = parseSlice(input);
  return (await submitWith(handle, [], (context) => takeInSlice(context, slice))).repair;
}
