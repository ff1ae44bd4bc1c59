import * as z from "zod";
import { refuse } from "../model/errors.js";
import * as field from "../model/fields.js";
import type { Item } from "../model/item.js";
import { digest, type Json } from "../model/json.js";
import { LIMITS } from "../model/limits.js";
import { optionsOf, parse } from "../model/parse.js";
import { quote } from "../model/wording.js";
import { itemAt } from "../reads/items.js";
import { type Attempt, effect, type Reconciled } from "./effect.js";
import type { Handle } from "./handle.js";

/** An attempt to undo `effect`. Its key and fence are its own, and its `input` is the effect's. */
export interface Undoing extends Attempt {
  readonly effect: Item;
}

/** As for any effect. */
export interface CompensateOptions<Result = unknown> {
  readonly reconcile?: (attempt: Undoing) => Reconciled<NoInfer<Result>> | Promise<Reconciled<NoInfer<Result>>>;
  readonly idempotent?: boolean;
  readonly leaseMs?: number;
  readonly cost?: Readonly<Record<string, number>>;
  readonly reason?: string;
}

/** What came of unwinding, latest effect first. */
export interface Unwound {
  /** Undone, by this call or an earlier one. */
  readonly compensated: readonly string[];
  /** Past `reversibleUntil`, and so left as they are. */
  readonly irreversible: readonly string[];
}

const settings = z.strictObject({
  run: field.callable(),
  reconcile: field.callable().optional(),
  idempotent: z.boolean().optional(),
  leaseMs: field.leaseMs.optional(),
  cost: field.cost.optional(),
  reason: field.text.optional(),
});

function compensationOf(id: string): string {
  const suffix = ":compensation";
  return `${id.length + suffix.length > LIMITS.idLength ? digest(id) : id}${suffix}`;
}

export async function compensate<Result>(
  handle: Handle,
  id: string,
  run: (attempt: Undoing) => Result | Promise<Result>,
  given: CompensateOptions<Result> = {},
): Promise<Result | undefined> {
  const { writer } = handle;
  const { view } = writer;
  const undoing = compensationOf(parse(field.id, id, "the id"));
  const asked = parse(settings, { ...optionsOf("compensate", given), run }, "compensate");
  const { reconcile, ...options } = asked as CompensateOptions<Result>;
  await writer.catchUp();
  const item = itemAt(view, view.node(id));
  const [earlier] = view.nodesOf([undoing]).map((node) => itemAt(view, node));
  if (earlier && earlier.compensates !== id) {
    refuse("exists", `Undoing ${quote(id)} needs the id ${quote(undoing)}, which something else has.`);
  }
  if (item.phase === "compensated") return earlier?.result as Result | undefined;
  const about = (attempt: Attempt): Undoing => ({ ...attempt, input: item.input, effect: item });
  return effect<Json | undefined, Result>(handle, {
    ...options,
    id: undoing,
    text: `Undo ${id}`,
    compensates: id,
    run: (attempt) => run(about(attempt)),
    reconcile: reconcile && ((attempt) => reconcile(about(attempt))),
  });
}

const selection = z.union([z.array(field.id).readonly(), z.strictObject({ prefix: z.string() })], {
  error: "expected a list of ids, or { prefix }",
});

export async function unwind(
  handle: Handle,
  which: z.input<typeof selection>,
  run: (attempt: Undoing) => unknown,
  options?: CompensateOptions,
): Promise<Unwound> {
  const { writer } = handle;
  const { view } = writer;
  const chosen = parse(selection, which, "unwind");
  parse(settings, { ...optionsOf("unwind", options), run }, "unwind");
  await writer.catchUp();
  const isOwnEffect = (node: number): boolean =>
    view.kind(node) === "effect" && !view.records.get(node).accepted && !view.records.get(node).effect?.compensates;
  const nodes =
    "prefix" in chosen
      ? view.withPrefix(chosen.prefix).filter(isOwnEffect)
      : [...new Set(chosen.map((id) => view.node(id)))];
  const stranger = nodes.find((node) => view.kind(node) !== "effect");
  if (stranger !== undefined) refuse("invalid", `${quote(view.id(stranger))} is not an effect.`);

  // One that failed at first happened when it was tried again, not when it was recorded.
  const began = (node: number): number =>
    view.records.get(node).effect?.began ?? view.records.version(node, 1)?.stamp.seq ?? 0;
  const compensated: string[] = [];
  const irreversible: string[] = [];
  for (const node of nodes.sort((a, b) => began(b) - began(a) || b - a)) {
    const { value: nowMs } = await writer.write(handle.actor, (context) => context.nowMs);
    const { id, phase, reversibleUntil } = itemAt(view, node);
    if (phase === "failed") continue;
    const undoing = view.ids.find(compensationOf(id));
    // An undoing that began in time must still be seen through.
    const isUnderWay = undoing !== undefined && view.columns.unsettled.values[undoing] === 1;
    if (phase === "done" && !isUnderWay && reversibleUntil && Date.parse(reversibleUntil) <= nowMs)
      irreversible.push(id);
    else {
      await compensate(handle, id, run, options);
      compensated.push(id);
    }
  }
  return { compensated, irreversible };
}
