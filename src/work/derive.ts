import * as z from "zod";
import type { Checked } from "../model/commands.js";
import { refuse } from "../model/errors.js";
import * as field from "../model/fields.js";
import { type Item, isWithdrawn, KINDS, type Kind } from "../model/item.js";
import { copyJson, type Json } from "../model/json.js";
import { parse } from "../model/parse.js";
import type { ScopeInput } from "../model/scope.js";
import { quote } from "../model/wording.js";
import { backOff } from "../platform/clock.js";
import { itemAt } from "../reads/items.js";
import { type Explanation, why } from "../reads/why.js";
import { charge } from "../rules/decide/budgets.js";
import { authorityAfter, type Deciding, target } from "../rules/decide/context.js";
import { checkFence, lease, liveLease, stillHolds } from "../rules/decide/leases.js";
import { checkAnswerable } from "../rules/decide/pins.js";
import { checkKind, recordOrPut } from "../rules/decide/record.js";
import { reviseItem } from "../rules/decide/revise.js";
import { errorText, reworded } from "./failure.js";
import type { Handle } from "./handle.js";
import { POLL_MS, STEP_LEASE_MS, whileHolding } from "./lease.js";
import { admit } from "./submit.js";
import { tracker, type UseItem } from "./use.js";

/** How a step is stored, and what it costs. */
export interface DeriveOptions {
  /** The default is `artifact`. */
  readonly kind?: Exclude<Kind, "effect">;
  /** The default is the id. */
  readonly text?: string;
  readonly scope?: ScopeInput;
  /** The criterion or question that the result meets. The step uses it, as it is when the step begins. */
  readonly answers?: string;
  /** Charged to these budgets before each run. */
  readonly cost?: Readonly<Record<string, number>>;
  /** Run even if the stored result holds. */
  readonly again?: boolean;
  /** How long others wait if this process dies. The default is 10 seconds, and it renews itself. */
  readonly leaseMs?: number;
  /** Run under a claim that this worker already holds. The step ends it. */
  readonly fence?: number;
}

/** What a step is told about its own past. */
export interface StepContext<Data> {
  /** The stored item, if there is one. Returning its `data` keeps the dependents. */
  readonly previous?: Item<Data>;
  /** Why the stored item was reopened. Empty on a first run. */
  readonly why: readonly Explanation[];
  /** Aborts if another worker takes the step over. */
  readonly signal: AbortSignal;
}

const request = z.strictObject({
  id: field.id,
  kind: z.enum(KINDS).exclude(["effect"]).optional(),
  text: field.text.optional(),
  scope: field.scope.optional(),
  answers: field.id.optional(),
  cost: field.cost.optional(),
  again: z.boolean().optional(),
  leaseMs: field.leaseMs.default(STEP_LEASE_MS),
  fence: field.ordinal.optional(),
});
type Request = z.output<typeof request>;

interface Run {
  readonly fence: number;
  readonly previous?: Item;
  readonly why: readonly Explanation[];
}

/** Node makes a signal on first use, which takes time that most steps need not pay. */
class LazyStepContext<Data> implements StepContext<Data> {
  readonly previous?: Item<Data>;
  readonly why: readonly Explanation[];
  readonly #loss: { readonly signal: AbortSignal };

  constructor({ previous, why }: Run, loss: { readonly signal: AbortSignal }) {
    this.previous = previous as Item<Data>;
    this.why = why;
    this.#loss = loss;
  }

  get signal(): AbortSignal {
    return this.#loss.signal;
  }
}

/** Returns the stored item if it will do, else takes the step's lease, unless someone else has it. */
function begin(context: Deciding, step: Request, borrowed?: number): { item?: Item; run?: Run } {
  const { view } = context;
  const { id } = step;
  const fence = step.fence ?? (borrowed !== undefined && stillHolds(context, id, borrowed) ? borrowed : undefined);
  const node = view.ids.find(id);
  const previous = node === undefined ? undefined : itemAt(view, node);
  if (previous) {
    if (previous.kind === "effect" || previous.kind !== (step.kind ?? previous.kind)) {
      refuse("exists", `${quote(id)} exists, and its kind is ${previous.kind}.`);
    }
    if (isWithdrawn(previous.status)) refuse("unsupported", `${quote(id)} is ${previous.status}. Confirm it first.`);
    if (previous.status !== "reopened" && !step.again) {
      // It failed once, and was then put right by hand, or by undoing the correction.
      if (view.tables.failures.has(id) && !liveLease(context, id)) context.emit({ type: "finished", name: id });
      return { item: previous };
    }
    authorityAfter(context, target(context, id), {});
  } else checkKind(context, id, step.kind ?? "artifact", {});
  if (step.fence !== undefined) checkFence(context, id, step.fence);
  else if (fence === undefined && liveLease(context, id)) return {};
  if (step.answers !== undefined) checkAnswerable(context, id, step.answers);
  charge(context, step.cost);
  const causes = node !== undefined && previous?.status === "reopened" ? why(view, node) : [];
  return { run: { previous, why: causes, fence: lease(context, id, step.leaseMs, fence) } };
}

function dataOf(id: string, value: unknown): Json | undefined {
  try {
    return value === undefined ? undefined : copyJson(value, "data");
  } catch (error) {
    throw reworded(error, (reason) => `The step ${quote(id)} ran, but its result cannot be stored: ${reason}`);
  }
}

/** Stores a result. The item is there once the transaction has settled, unless the step must begin again. */
function finish(context: Deciding, { fence, previous }: Run, result: Checked<"put">): { item?: Item } {
  const { view } = context;
  const { id } = result;
  const outcome: { item?: Item } = {};
  if (!stillHolds(context, id, fence)) return outcome;
  context.emit({ type: "finished", name: id });
  if (view.ids.find(id) === undefined) recordOrPut(context, result);
  else {
    const item = target(context, id);
    // Whoever corrected or retracted the item meanwhile knew something that this run did not.
    if (item.record.version !== previous?.version || item.record.retraction) return outcome;
    reviseItem(context, item, { ...result, exactData: true });
  }
  context.atEnd(() => {
    outcome.item = itemAt(view, view.node(id));
  });
  return outcome;
}

/** Ends a step's lease with its error, which `resume` lists until the step succeeds. */
export async function noteFailure({ writer, actor }: Handle, id: string, fence: number, error: unknown): Promise<void> {
  const note = (context: Deciding): void => {
    if (stillHolds(context, id, fence)) context.emit({ type: "finished", name: id, error: errorText(error) });
  };
  // The caller needs the step's own error more than the store's.
  await writer.write(actor, note).catch(() => {});
}

export async function derive<Data>(
  handle: Handle,
  id: string,
  compute: (use: UseItem, context: StepContext<Data>) => Data | Promise<Data>,
  options: DeriveOptions = {},
): Promise<Item<Data>> {
  const { writer, actor, repairing } = handle;
  let step = parse(request, { ...options, id }, "derive");
  for (let waits = 0; ; waits++) {
    // One call at a time may borrow the lease of a `repair` that is at this item. A run ends that lease.
    const borrowed = repairing.get(id);
    repairing.delete(id);
    const start = (context: Deciding): ReturnType<typeof begin> => {
      const found = begin(context, step, borrowed);
      if (!found.item) handle.shutdown.checkMayStart();
      return found;
    };
    const { item, run } = (await writer.write(actor, start)).value;
    if (item && borrowed !== undefined && stillHolds(writer, id, borrowed)) repairing.set(id, borrowed);
    if (item) return item as Item<Data>;
    if (!run) {
      await backOff(writer.clock, waits, POLL_MS);
      continue;
    }
    const { fence, previous } = run;
    // When a commit's reply is lost, the news that it landed can come with the news of a takeover.
    if (!stillHolds(writer, id, fence)) continue;
    const { use, end } = tracker(writer.view, id);
    try {
      if (step.answers !== undefined) use(step.answers);
      const value = await whileHolding(handle, { id, fence, leaseMs: step.leaseMs }, (loss) =>
        compute(use, new LazyStepContext<Data>(run, loss)),
      );
      const { kind = previous?.kind ?? "artifact", text = previous?.text ?? id, scope, answers } = step;
      const put = { op: "put", id, kind, text, data: dataOf(id, value), scope, answers, reliesOn: end() } as const;
      const [result] = handle.gate ? await admit(handle, [put]) : [put];
      const stored = await writer.write(actor, (context) => finish(context, run, result as Checked<"put">));
      if (stored.value.item) return stored.value.item as Item<Data>;
    } catch (error) {
      await noteFailure(handle, id, fence, error);
      throw error;
    }
    step = { ...step, again: false };
  }
}
