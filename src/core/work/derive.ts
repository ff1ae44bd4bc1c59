import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { addIfNew } from "../model/collections.js";
import type { Checked } from "../model/commands.js";
import * as field from "../model/fields.js";
import { type Item, KINDS, type Kind } from "../model/item.js";
import { defined, sameJson } from "../model/json.js";
import { parse } from "../model/parse.js";
import { adviceOnReruns, restlessNames } from "../model/reruns.js";
import type { ScopeInput } from "../model/scope.js";
import { quote } from "../model/wording.js";
import { backOff } from "../platform/clock.js";
import { servedSession } from "../platform/served.js";
import type { Span } from "../platform/tracing.js";
import { itemAt } from "../reads/items.js";
import { type Explanation, why } from "../reads/why.js";
import type { Deciding } from "../rules/decide/context.js";
import { failStep, type Placed } from "../rules/decide/failures.js";
import { stillHolds } from "../rules/decide/leases.js";
import { finishStep, type Ran, type Start, type Step, startStep } from "../rules/decide/steps.js";
import type { View } from "../state/view.js";
import type { Callable } from "./closure/inspector.js";
import { errorText, noteRefusal } from "./failure.js";
import { groundsFor, type Handle } from "./handle.js";
import { POLL_MS, STEP_LEASE_MS, whileHolding } from "./lease.js";
import { firstLooks } from "./recheck.js";
import { announceWait, checkNoRing, enclosing, enter, isInStep, type Running, usedWhereRead } from "./steps/nesting.js";
import { Reading } from "./steps/reading.js";
import { noteVersions } from "./steps/reads.js";
import { dataOf, isSettled } from "./steps/result.js";
import { isSchema, outputOf, type Schema } from "./steps/schema.js";
import { Takes } from "./steps/takes.js";
import { admit } from "./submit.js";
import { endStep, whyItRuns } from "./trace.js";

/** How a step is stored, what it takes from outside the ledger, and what it costs. */
export interface DeriveOptions<Data = unknown> {
  /** The default is `artifact`. */
  readonly kind?: Exclude<Kind, "effect">;
  /** The default is the id. */
  readonly text?: string;
  readonly title?: string;
  readonly scope?: ScopeInput;
  /** The subject of the result. It conflicts with a standing item that says something else on it. */
  readonly about?: string;
  /** The criterion or question that the result meets. The step uses it, as it is when the step begins. */
  readonly answers?: string;
  /** Any JSON, to count in place of what the step closes over. The step runs again when it differs. */
  readonly inputs?: unknown;
  /** Asked when a run's result differs from the stored one. If `true`, the stored one is kept, and its dependents. */
  readonly same?: (before: Data, after: Data) => boolean | Promise<boolean>;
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

/** A step's function as the caller wrote it, and how to run it. */
export interface Body {
  readonly run: (reading: Reading, context: StepContext<never>) => unknown;
  readonly fn: Callable;
}

const request = z.strictObject({
  id: field.id,
  kind: z.enum(KINDS).exclude(["effect"]).optional(),
  text: field.text.optional(),
  title: field.id.optional(),
  scope: field.scope.optional(),
  about: field.id.optional(),
  answers: field.id.optional(),
  inputs: field.json("inputs").optional(),
  same: field.callable<NonNullable<DeriveOptions["same"]>>().optional(),
  schema: z.custom<Schema>(isSchema, { error: "expected a Standard Schema, as Zod makes" }).optional(),
  cost: field.cost.optional(),
  again: z.boolean().optional(),
  leaseMs: field.leaseMs.default(STEP_LEASE_MS),
  fence: field.ordinal.optional(),
});
type Request = z.output<typeof request> & Step;

/** How things stood when a step was asked for. */
type Found = Start & { readonly previous?: Item; readonly seq?: number; readonly why?: readonly Explanation[] };

/** A longer explanation waits until the step asks for it, or each step of a nested chain would explain the whole chain. */
const SHORT_WHY = 16;

/** Node makes a signal on first use, which takes time that most steps need not pay. */
class LazyStepContext implements StepContext<never> {
  readonly previous?: Item<never>;
  #why: readonly Explanation[] | (() => readonly Explanation[]);
  readonly #loss: { readonly signal: AbortSignal };

  constructor(view: View, { previous, why: start = [] }: Found, loss: { readonly signal: AbortSignal }) {
    this.previous = previous?.rewound ? undefined : (previous as Item<never>);
    this.#why = previous && start.length === SHORT_WHY ? () => why(view, view.node(previous.id)) : start;
    this.#loss = loss;
  }

  get why(): readonly Explanation[] {
    if (typeof this.#why === "function") this.#why = this.#why();
    return this.#why;
  }

  get signal(): AbortSignal {
    return this.#loss.signal;
  }
}

async function ask({ writer, actor, repairing, shutdown }: Handle, step: Request): Promise<Found> {
  const { view } = writer;
  // One call at a time may borrow the lease of a `repair` that is at this item. A run ends that lease.
  const borrowed = repairing.get(step.id);
  repairing.delete(step.id);
  const { value: found } = await writer.write(actor, (context): Found => {
    const start = startStep(context, step, borrowed);
    if (start.next !== "reuse") shutdown.checkMayStart();
    const node = view.ids.find(step.id);
    if (node === undefined || (start.next !== "reuse" && start.next !== "run")) return start;
    const causes = view.status(node) === "reopened" ? why(view, node, SHORT_WHY) : undefined;
    return { ...start, previous: itemAt(view, node), seq: view.records.get(node).seq, why: causes };
  });
  if (found.next !== "run" && borrowed !== undefined && stillHolds(writer, step.id, borrowed)) {
    repairing.set(step.id, borrowed);
  }
  return found;
}

/** An item with its data as the step's schema gives it, unless the data does not fit. */
async function typed(item: Item, schema?: Schema): Promise<Item<unknown> | undefined> {
  if (!schema) return item;
  const verdict = await schema["~standard"].validate(item.data);
  return verdict.issues ? undefined : Object.freeze({ ...item, data: verdict.value });
}

/** The data to store: the new result, or the stored one if that is as good. */
async function resultOf(step: Request, previous: Item | undefined, data: Item["data"]): Promise<Item["data"]> {
  const { schema, same } = step;
  if (!same || !previous || previous.redacted || previous.rewound || sameJson(previous.data, data)) return data;
  const [before, after] = [await typed(previous, schema), await typed({ ...previous, data }, schema)];
  if (!before || !after || (schema && !(await isSettled(schema, previous.data, before.data)))) return data;
  return (await same(before.data, after.data)) === true ? previous.data : data;
}

/** Ends a step's lease with its error, which `resume` lists until the step succeeds. */
export async function noteFailure(
  { writer, actor }: Handle,
  id: string,
  fence: number,
  error: unknown,
  step?: Placed,
): Promise<void> {
  const placed = { ...step, session: servedSession.getStore() };
  // The caller needs the step's own error more than the store's.
  await writer.write(actor, (context) => failStep(context, id, fence, errorText(error), placed)).catch(() => {});
}

/** Runs a step and stores its result. It gives nothing if the result had to be dropped. */
async function runOnce(run: Running, step: Request, body: Body, takes: Takes, found: Found): Promise<Item | undefined> {
  const { handle, fence, reading, nested } = run;
  const { writer, actor } = handle;
  const { id, leaseMs, answers } = step;
  const { previous, seq = 0 } = found;
  if (answers !== undefined) {
    reading.pin(answers, writer.view.records.get(reading.find(answers) ?? reading.refuseUse(answers)).version);
  }
  // What a lookup finds does not depend on what the work is for.
  for (const ground of step.kind === "observation" ? [] : groundsFor(handle, step.scope))
    reading.pin(ground.id, ground.version);
  reading.closesOver(takes.items);
  let isShaped = false;
  let left: Ran["left"];
  const data = await whileHolding(handle, { id, fence, leaseMs }, (loss) =>
    enter(run, async () => {
      const ended = await takes.during(async () => body.run(reading, new LazyStepContext(writer.view, found, loss)));
      const { value } = ended;
      left = ended.left;
      const fresh = await dataOf(id, value, step.schema);
      isShaped = step.schema !== undefined && !isDeepStrictEqual(value, fresh);
      return resultOf(step, previous, fresh);
    }),
  );
  for (const item of takes.items) reading.glance(item.id, item);
  const { pins, selections } = reading.end();
  const { kind = previous?.kind ?? "artifact", text = previous?.text ?? id, title, scope, about } = step;
  const session = scope ? undefined : servedSession.getStore();
  const put = { op: "put", id, kind, text, title, data, scope, session, about, answers, reliesOn: pins } as const;
  const [result] = (handle.gate ? await admit(handle, [defined(put)]) : [put]) as Checked<"put">[];
  const stood = previous && { version: previous.version, seq };
  const ran: Ran = {
    fence,
    found: stood,
    result,
    pins,
    selections,
    nested: [...nested].sort(),
    isShaped,
    left,
    briefed: reading.firstBrief,
  };
  const store = (context: Deciding): { item?: Item } => {
    const stored: { item?: Item } = {};
    if (!finishStep(context, { ...step, ...takes.known }, ran)) return stored;
    context.atEnd(() => {
      stored.item = itemAt(context.view, context.view.node(id));
    });
    return stored;
  };
  return (await writer.write(actor, store)).value.item;
}

/** A script that never looks at `status` would otherwise go on paying for the step on every run. */
function warnOfReruns({ writer: { view }, steps }: Handle, id: string): void {
  for (const name of restlessNames(view.records.get(view.node(id)).step)) {
    if (addIfNew(steps.warned, name)) process.emitWarning(adviceOnReruns([id], name), "RelianceWarning");
  }
}

async function obtain(
  handle: Handle,
  asked: Request,
  body: Body,
  takes: Takes,
  outer?: Running,
  span?: Span,
): Promise<Item<unknown>> {
  const { writer, steps } = handle;
  const { id, schema } = asked;
  span?.note({ id, outcome: "reused" });
  const looking = firstLooks(handle, id);
  if (looking) await looking;
  const patientUntilMs = writer.clock.now() + asked.leaseMs;
  for (let waits = 0, step = asked; ; ) {
    if (outer) checkNoRing(handle, outer.reading.id, id);
    const found = await ask(handle, { ...step, ...takes.known }).catch((error) => noteRefusal(handle, id, error));
    if (found.next === "reuse") {
      const stored = found.previous as Item;
      const item = await typed(stored, schema);
      if (item && (!schema || (await isSettled(schema, stored.data, item.data)))) return item;
      step = { ...step, isMisfit: true };
    } else if (found.next === "wait") {
      if (outer && !steps.awaiting.has(id)) await announceWait(handle, id);
      await backOff(writer.clock, waits++, POLL_MS);
    } else if (found.next === "await") {
      // A promise may be waiting for the step itself to begin.
      if (writer.clock.now() > patientUntilMs) step = { ...step, again: true };
      await backOff(writer.clock, waits++, POLL_MS);
    }
    // When a commit's reply is lost, the news that it landed can come with the news of a takeover.
    if (found.next !== "run" || !stillHolds(writer, id, found.fence)) continue;

    const run: Running = { handle, fence: found.fence, reading: new Reading(writer.view, id), nested: new Set() };
    steps.awaiting.set(id, run.nested);
    span?.note({ outcome: "ran", ...whyItRuns(found.previous, found.why) });
    let item: Item | undefined;
    try {
      item = await runOnce(run, step, body, takes, found);
    } catch (error) {
      run.reading.isOver = true;
      if (outer && !outer.reading.isOver) outer.reading.absorb(run.reading);
      await noteFailure(handle, id, run.fence, error, step);
      throw error;
    } finally {
      if (steps.awaiting.get(id) === run.nested) steps.awaiting.delete(id);
    }
    if (item) warnOfReruns(handle, id);
    if (item && !schema) return item;
    if (item && schema) {
      const data = outputOf(await schema["~standard"].validate(item.data), `The stored result of ${quote(id)}`);
      return Object.freeze({ ...item, data });
    }
    step = { ...step, again: false, isMisfit: false };
  }
}

export async function derive(handle: Handle, id: string, body: Body, options: object = {}): Promise<Item<unknown>> {
  const given = parse(request, { ...options, id }, "derive");
  const takes = new Takes(handle, given, body.fn);
  const outer = enclosing(handle).next().value;
  const wasInStep = isInStep();
  handle.steps.asked.add(id);
  if (outer?.reading.id !== id) outer?.nested.add(id);
  try {
    const item = await handle.writer.tracing.during("step", (span) => {
      const obtained = obtain(handle, { ...given, ...takes.known }, body, takes, outer, span);
      return span ? endStep(span, given.inputs, obtained) : obtained;
    });
    if (outer && !outer.reading.isOver) outer.reading.pin(id, item.version);
    takes.settle(handle.writer.view, item as Item);
    noteVersions(handle, [item]);
    return wasInStep ? usedWhereRead(handle, item) : item;
  } catch (error) {
    // The outer step may catch this, and then relies on the inner one's having no result.
    if (outer && !outer.reading.isOver && outer.reading.id !== id) outer.reading.find(id);
    throw error;
  }
}
