import * as z from "zod";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import * as field from "../../model/fields.js";
import { isBinding, isWithdrawn } from "../../model/item.js";
import { defined, sameJson } from "../../model/json.js";
import { parse } from "../../model/parse.js";
import { isEverywhere, sameScope } from "../../model/scope.js";
import { type Slice, type SliceRequest, sliceRequest } from "../../model/slice.js";
import { quote } from "../../model/wording.js";
import { maskCredentials } from "../../platform/credentials.js";
import { Audience } from "../../reads/audience.js";
import { versionsOf } from "../../reads/items.js";
import { spend } from "../../rules/decide/budgets.js";
import { type Deciding, target } from "../../rules/decide/context.js";
import { recordOrPut } from "../../rules/decide/record.js";
import { reviseItem } from "../../rules/decide/revise.js";
import { addAmounts } from "../../rules/evolve/tables.js";
import { isPresent } from "../../state/record.js";
import type { View } from "../../state/view.js";
import type { Handle } from "../../work/handle.js";
import { submitWith } from "../../work/submit.js";
import { cutNow, type SliceOptions } from "./cut.js";
import { addressed } from "./privacy.js";

/** A slice, and the name under which to record that it was handed over. */
export interface HandoffOptions extends SliceOptions {
  /** Handing off again under the same id renews the handoff, and keeps the options that are left out. */
  readonly id: string;
  /** Who must be told if the handoff reopens. It is kept in the item's `data`. */
  readonly to?: string;
}

const options = z.lazy(() =>
  sliceRequest.unwrap().omit({ withdrawn: true, review: true }).extend({ id: field.id, to: field.id.optional() }),
);

/**
 * The items that earlier slices of a handoff held and that no longer stand. They must be named, since a receiver keeps
 * an item that a newer slice merely lacks.
 */
function withdrawnFrom(view: View, id: string): string[] {
  const node = view.ids.find(id);
  if (node === undefined) return [];
  const told: string[] = Object(view.records.get(node).data).withdrawn ?? [];
  const given = [...view.nodesOf(told), ...view.engine.graph.membersOf(node)];
  // A slice lifts the rules and criteria that it lacks.
  const needsTelling = (member: number): boolean =>
    !isPresent(view.records.get(member)) && !isBinding(view.kind(member));
  return [...new Set(given)].filter(needsTelling).map((member) => view.id(member));
}

function hand(context: Deciding, asked: SliceRequest, given: Checked<"put">): Slice {
  const { view, draft } = context;
  const wanted = addressed(view, asked);
  const command = defined({ ...given, scope: wanted.scope, session: wanted.session });
  const { id } = command;
  const whole = cutNow(view, wanted, draft.stamp.seq - 1);
  const pins = whole.items.filter((item) => item.id !== id).map(({ id, version }) => ({ id, version }));
  // The receiver knows of no other rule, so it must be told of a new one.
  const reliesOn = [
    ...pins,
    { all: defined({ kind: "instruction" as const, scope: isEverywhere(wanted.scope) ? undefined : wanted.scope }) },
  ];
  const withdrawn = withdrawnFrom(view, id).filter(new Audience(view, wanted).knows);
  const slice = withdrawn.length > 0 ? cutNow(view, { ...wanted, withdrawn }, whole.seq) : whole;
  const data = withdrawn.length > 0 ? { ...Object(command.data), withdrawn } : command.data;
  const setAside = new Map<string, number>();
  if (view.ids.find(id) === undefined) recordOrPut(context, { ...command, reliesOn });
  else {
    const item = target(context, id);
    const status = view.status(item.node);
    if (item.record.kind !== "handoff") refuse("exists", `${quote(id)} exists, and its kind is ${item.record.kind}.`);
    // A rewound handoff comes back under its id, which keeps its share of the budget and the delegate's record of
    // effects.
    if (item.record.rewound) context.emit({ type: "revived", id });
    else if (isWithdrawn(status))
      refuse("unsupported", `${quote(id)} is ${status}.`, "Confirm it first, or use a new id.");
    // A retry of a request that was forgotten must not bring its task back.
    if (item.record.redacted) return slice;
    for (const { data } of versionsOf(view, item.node)) {
      const shares = Object.entries<number>(Object(data).budget ?? {});
      for (const [name, share] of shares) setAside.set(name, Math.max(share, setAside.get(name) ?? 0));
    }
    reviseItem(context, target(context, id), { ...command, data, reliesOn });
  }
  // A share is a total, so renewing a handoff sets aside only what it adds.
  for (const [name, share] of Object.entries(wanted.budget)) {
    spend(context, { name, amount: Math.max(0, addAmounts(share, -(setAside.get(name) ?? 0))) });
  }
  return slice;
}

/** A result is back, so the handoff stops relying on the set of rules. A new rule lists the merged work instead. */
export function noteReturn(context: Deciding, slice: Slice): void {
  const { view } = context;
  for (const node of view.ofKind("handoff")) {
    const { selections, text, data, scope, authority, accepted } = view.records.get(node);
    const id = view.id(node);
    const isIts = text === (slice.task || id) && sameJson(Object(data).for, slice.for) && sameScope(scope, slice.scope);
    // A handoff that was renewed after this slice was cut still waits for the newer slice's result.
    if (!selections || accepted || !isIts || view.records.get(node).seq > slice.seq + 1) continue;
    context.emit({ type: "reaffirmed", id, authority, supports: view.pins(node) });
  }
}

/** What a handoff was last made with. */
function lastOptions(view: View, id: string): Partial<HandoffOptions> {
  const { kind, rewound, text, data, scope, session } = view.recordOf(id) ?? {};
  if (kind !== "handoff" || rewound) return {};
  const { to, for: named, budget } = Object(data);
  const last = options.safeParse({ id, to, task: text === id ? "" : text, for: named, scope, session, budget });
  // A handoff that came in a merge names items by the delegate's ids, which mean nothing here.
  return last.data?.for.every((each) => view.recordOf(each)) ? last.data : {};
}

export async function handoff(handle: Handle, given: HandoffOptions): Promise<Slice> {
  const last = lastOptions(handle.writer.view, parse(options, given, "handoff").id);
  const { id, to, ...wanted } = parse(options, { ...last, ...defined({ ...given }) }, "handoff");
  const { task, scope, budget } = wanted;
  const data = defined({ to, for: wanted.for, budget: Object.keys(budget).length > 0 ? budget : undefined });
  const command = { op: "put", id, kind: "handoff", text: maskCredentials(task) || id, data, scope } as Checked<"put">;
  const written = submitWith(handle, [command], (context, [admitted]) =>
    hand(context, wanted, admitted as Checked<"put">),
  );
  return (await written).value;
}
