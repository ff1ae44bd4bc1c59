import type { Link } from "../../engine/graph.js";
import { ascending } from "../../model/collections.js";
import { refuse } from "../../model/errors.js";
import { defined, sameJson } from "../../model/json.js";
import type { ScopeInput } from "../../model/scope.js";
import { type CarriedItem, carried, type Slice, type SliceRequest, sealed } from "../../model/slice.js";
import { quote } from "../../model/wording.js";
import { Audience, listedFor } from "../../reads/audience.js";
import { factsOf, itemAt } from "../../reads/items.js";
import { budgets, inForce } from "../../reads/outstanding.js";
import type { View } from "../../state/view.js";
import { authorOf } from "./delegates.js";
import { fitFor } from "./privacy.js";

/** What to cut a slice for. */
export interface SliceOptions {
  /** What the receiver is asked to do. */
  readonly task?: string;
  /** The items that the task is about. */
  readonly for?: readonly string[];
  /** Where the task applies. The default is everywhere. */
  readonly scope?: ScopeInput;
  /** The run that it is for, as `run:ID`. Without that, or a `conversation` in its scope, it holds only what is shared. */
  readonly session?: string;
  /** How much of each budget the receiver may spend. Only `handoff` sets it aside. */
  readonly budget?: Readonly<Record<string, number>>;
}

/**
 * The support sets that go into a slice: an item's strongest, or all of them if it is reopened, since any could restore
 * it.
 */
function carriedSets(view: View, node: number): Link[][] {
  // A replaced effect is never stale. With supports, the receiver would work out that it is.
  if (view.records.get(node).effect?.replacedBy !== undefined) return [];
  // An effect that came in a slice keeps the sets that it came with: only its sender knows which pins are outdated.
  const keepsAll =
    view.status(node) === "reopened" || (view.kind(node) === "effect" && view.records.get(node).accepted);
  const best = keepsAll ? 0 : view.engine.support(node);
  const sets = view.setsOf(node).filter((needs) => needs.every((need) => view.levelOf(need) >= best));
  return sets.map((needs) => needs.filter(({ breach }) => !breach));
}

function effectsAfter(view: View, named: readonly number[], beneath: ReadonlySet<number>): number[] {
  const { done, unsettled } = view.columns;
  const hasBegun = (node: number): boolean => done.values[node] + unsettled.values[node] > 0;
  const effects = [...view.engine.graph.downstreamOf(named)].filter(hasBegun);
  // An effect that came in a slice may lack the items that link it to that slice's `for`. It is passed on with any of
  // those.
  for (const [origin, { ticket }] of view.tables.slices) {
    if (!ticket.for.some((id) => beneath.has(view.node(id)))) continue;
    for (const node of view.ofKind("effect")) {
      if (hasBegun(node) && view.records.get(node).accepted?.origin === origin) effects.push(node);
    }
  }
  return effects;
}

/** The fields that slices and results share. */
export function carry(view: View, node: number): Omit<CarriedItem, "meaning"> {
  const item = itemAt(view, node);
  return {
    ...(Object.fromEntries(Object.keys(carried()).map((name) => [name, Object(item)[name]])) as unknown as CarriedItem),
    // Slices and results do not carry the evidence of an inferred `unless`.
    selections: item.selections?.map((each) => ("unless" in each ? defined({ ...each, inferred: undefined }) : each)),
    disputes: item.disputes?.map(({ actor, authority, reason }) => defined({ actor, authority, reason })),
    expiresAt: view.records.get(node).expired ? undefined : item.expiresAt,
  };
}

/** The items of a slice. `mayHold` keeps some back, and `trim` takes out of one what its receiver is not to see. */
export function itemsFor(
  view: View,
  request: SliceRequest,
  mayHold: (node: number) => boolean,
  trim: (item: CarriedItem, node: number) => CarriedItem,
): CarriedItem[] {
  const named = request.for.map((id) => view.node(id));
  const nodes = new Set(named);
  for (const node of nodes)
    for (const links of carriedSets(view, node)) for (const { member } of links) if (mayHold(member)) nodes.add(member);
  const binding = [...inForce(view, "instruction", request.scope), ...inForce(view, "criterion", request.scope)];
  for (const node of [...effectsAfter(view, named, nodes), ...binding]) if (mayHold(node)) nodes.add(node);
  for (const id of request.withdrawn ?? []) nodes.add(view.node(id));

  return ascending(nodes).map((node) => {
    const item = carry(view, node);
    const { meaning, accepted, stamp } = view.records.get(node);
    const sets = carriedSets(view, node).map((links) => links.filter(({ member }) => nodes.has(member)));
    const grounds = sets.map((links) => [...new Set(links.map(({ member }) => view.id(member)))]);
    const after = item.after?.filter((id) => nodes.has(view.node(id)));
    const whole = defined({
      ...item,
      after: after?.length ? after : undefined,
      meaning,
      ...(view.columns.conflict.values[node] > 0 && {
        conflictsWith: factsOf(view, node).conflictsWith,
        saidAt: accepted?.saidAt ?? stamp.seq,
      }),
      delegate: authorOf(view, node),
      stale: view.columns.stale.values[node] === 1 || undefined,
    });
    const fitted = trim(whole, node);
    return sameJson(grounds, idsIn(fitted.supports)) ? fitted : { ...fitted, grounds };
  });
}

function fittedItems(view: View, request: SliceRequest, audience: Audience): CarriedItem[] {
  return itemsFor(view, request, audience.sees, (item, node) => {
    const open = item.disputes && factsOf(view, node).disputes;
    // The disputer may be another customer, whose name must not reach this receiver.
    const disputes = open?.map(({ actor, authority, ...notes }) =>
      audience.knows(notes.source)
        ? defined({ actor, authority, reason: notes.reason })
        : { actor: { name: authority, authority }, authority },
    );
    return fitFor(audience, { ...item, disputes });
  });
}

/** Cuts the slice of a ticket again. */
export function cutAgain(view: View, request: SliceRequest, seq: number): Slice {
  const items = fittedItems(view, request, new Audience(view, request));
  return sealed("reliance-slice", { origin: view.identity, seq, ...request, items });
}

/** The accepted items that were on their senders' review lists. Only the sender can clear one. */
export function listedBySenders(view: View): number[] {
  const ids = [...view.tables.slices.values()].flatMap(({ ticket }) => ticket.review ?? []);
  return view.nodesOf(ids);
}

/** Cuts a new slice. What is listed for review goes into its ticket, so that history gives the same slice again. */
export function cutNow(view: View, request: SliceRequest, seq = view.seq): Slice {
  const audience = new Audience(view, request);
  const items = fittedItems(view, request, audience);
  const work = view.nodesOf(items.map(({ id }) => id));
  const listed = new Set([...listedFor(view, audience, { work }).keys(), ...listedBySenders(view)]);
  const review = work.filter((node) => listed.has(node)).map((node) => view.id(node));
  const asked = review.length > 0 ? { ...request, review } : request;
  return sealed("reliance-slice", { origin: view.identity, seq, ...asked, items });
}

export function idsIn(supports: CarriedItem["supports"]): string[][] {
  return supports.map((set) => set.map(({ id }) => id));
}

/** Refuses a share that is larger than what is left. `slice` charges nothing, so no `spend` would refuse it. */
export function checkShares(view: View, { budget }: SliceRequest): void {
  for (const { name, left } of budgets(view)) {
    if (left === null || !Object.hasOwn(budget, name) || budget[name] <= left) continue;
    refuse("budget", `The budget ${quote(name)} has ${left} left, which is less than a share of ${budget[name]}.`);
  }
}
