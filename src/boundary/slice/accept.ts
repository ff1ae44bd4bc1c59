import { refuse } from "../../model/errors.js";
import type { EventOf } from "../../model/events.js";
import { defined, type Json, sameJson } from "../../model/json.js";
import { isEverywhere } from "../../model/scope.js";
import { quote } from "../../model/wording.js";
import { type Deciding, requireAuthority } from "../../view/decide/context.js";
import { inScope } from "../../view/read/items.js";
import { inForce } from "../../view/read/outstanding.js";
import { carry, idsIn } from "./cut.js";
import type { Slice } from "./format.js";

type Accepted = EventOf<"accepted">;

function arrival(slice: Slice, item: Slice["items"][number], versions: ReadonlyMap<string, number>): Accepted {
  const { grounds = idsIn(item.supports), stale: _, scope, ...fields } = item;
  // The pins may be outdated, or name what stayed behind. Links to what came along let a dispute travel.
  const links = grounds.map((set) =>
    set.map((id) => ({ id, version: versions.get(id) ?? refuse("invalid", `The slice lacks ${quote(id)}.`) })),
  );
  return { type: "accepted", ...fields, scope: isEverywhere(scope) ? undefined : scope, links, origin: slice.origin };
}

/** The event that would bring an accepted item to where it is. */
function standing({ view }: Deciding, node: number): Accepted | undefined {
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

export function accept(context: Deciding, slice: Slice): void {
  const { view, actor } = context;
  const { type: _type, format: _format, items, ...ticket } = slice;
  const { origin, seq } = ticket;
  const last = view.tables.slices.get(origin);
  requireAuthority(context, "user", "Accepting a slice");
  if (origin === view.identity)
    refuse("invalid", "This slice came from this ledger. A delegate that shares it works through as().");
  if (last && last.seq > seq) {
    refuse(
      "conflict",
      `This slice is from its sender's seq ${seq}, and a newer one, from seq ${last.seq}, has been accepted.`,
    );
  }
  const versions = new Map(items.map(({ id, version }) => [id, version]));
  for (const id of ticket.for) if (!versions.has(id)) refuse("invalid", `The slice lacks ${quote(id)}.`);

  const events = items.flatMap((item) => {
    const next = arrival(slice, item, versions);
    const node = view.ids.find(item.id);
    if (node === undefined) return [next];
    const old = standing(context, node);
    if (old?.origin !== origin || old.kind !== item.kind)
      refuse("exists", `${quote(item.id)} exists here, and did not come from this sender.`);
    if (old.version > item.version)
      refuse("conflict", `This slice has an older version of ${quote(item.id)} than was accepted.`);
    context.named.add(node);
    return sameJson(old, next) ? [] : [next];
  });
  // A slice holds every rule in force within its scope, so one that it lacks has been lifted.
  for (const node of [...inForce(view, "instruction"), ...inForce(view, "criterion")]) {
    const old = versions.has(view.id(node)) ? undefined : standing(context, node);
    if (old?.origin === origin && inScope(view, node, ticket.scope)) events.push({ ...old, status: "retracted" });
  }

  for (const event of events) context.emit(event);
  for (const [name, limit] of Object.entries(ticket.budget)) {
    if (view.tables.budgets.get(name)?.limit !== limit)
      context.emit({ type: "budgeted", name, limit, authority: actor.authority });
  }
  if (!sameJson(last?.ticket, ticket)) context.emit({ type: "received", name: origin, seq, ticket: ticket as Json });
}
