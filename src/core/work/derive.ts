import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { addIfNew } from "../model/collections.js";
import type { Checked } from "../model/commands.js";
import type { StepInputs, StepState } from "../model/events.js";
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
import { stillHolds } from "../rules/decide/leases.js";
import { type AskedStep, finishStep, type StepStart, startStep } from "../rules/decide/steps.js";
import type { Callable } from "./closure/inspector.js";
import { noteFailure, noteRefusal } from "./failure.js";
import { groundsFor, type Handle } from "./handle.js";
import { POLL_MS, STEP_LEASE_MS, whileHolding } from "./lease.js";
import { firstLooks } from "./recheck.js";
import { Captured } from "./steps/captured.js";
import { announceWait, checkNoRing, enclosing, enter, isInStep, usedWhereRead } from "./steps/nesting.js";
import { noteVersions } from "./steps/reads.js";
import { dataOf, isSchema, outputOf, type Schema, typed } from "./steps/schema.js";
import { StepRun } from "./steps/step-run.js";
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
export interface StepBody {
  readonly run: (run: StepRun, context: StepContext<never>) => unknown;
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

/** One call of `derive`. */
interface Asking {
  readonly handle: Handle;
  readonly step: z.output<typeof request> & { isMisfit?: boolean };
  readonly body: StepBody;
  readonly captured: Captured;
}

/** How things stood when a step was asked for. */
type StepStanding = StepStart & {
  readonly previous?: Item;
  readonly seq?: number;
  readonly why?: readonly Explanation[];
};

/** A longer explanation waits until the step asks for it, or each step of a nested chain would explain the whole chain. */
const SHORT_WHY = 16;

function stepOf({ step, captured: { takes, items, unseen, schemaDigest } }: Asking): AskedStep {
  return Object.assign({ takes, items, unseen, schemaDigest }, step);
}

async function ask(asking: Asking): Promise<StepStanding> {
  const { handle, step } = asking;
  const { writer, actor, repairing, shutdown } = handle;
  const { view } = writer;
  // One call at a time may borrow the lease of a `repair` that is at this item. A run ends that lease.
  const borrowed = repairing.get(step.id);
  repairing.delete(step.id);
  const { value: found } = await writer
    .write(actor, (context): StepStanding => {
      const start = startStep(context, stepOf(asking), borrowed);
      if (start.next !== "reuse") shutdown.checkMayStart();
      const node = view.ids.find(step.id);
      if (node === undefined || (start.next !== "reuse" && start.next !== "run")) return start;
      const causes = view.status(node) === "reopened" ? why(view, node, SHORT_WHY) : undefined;
      const previous = itemAt(view, node);
      // At once, since the next write may be the end of a step that should have gone on from this one.
      if (start.next === "reuse") asking.captured.settle(previous);
      return { ...start, previous, seq: view.records.get(node).seq, why: causes };
    })
    .catch((error) => noteRefusal(handle, step.id, error));
  if (found.next !== "run" && borrowed !== undefined && stillHolds(writer, step.id, borrowed))
    repairing.set(step.id, borrowed);
  return found;
}

/** The data to store: the new result, or the stored one if that is as good. */
async function resultOf({ schema, same }: Asking["step"], previous: Item, data: Item["data"]): Promise<Item["data"]> {
  if (!same || previous.redacted || previous.rewound || sameJson(previous.data, data)) return data;
  const [before, after] = [await typed(previous, schema), await schema?.["~standard"].validate(data)];
  if (!before || after?.issues) return data;
  return (await same(before.data, after ? after.value : data)) === true ? previous.data : data;
}

/** Runs a step and stores its result. It gives nothing if the result had to be dropped. */
async function runOnce(asking: Asking, run: StepRun, standing: StepStanding): Promise<Item | undefined> {
  const { handle, step, body, captured } = asking;
  const { view, fence } = run;
  const { id, leaseMs, answers, schema, title, scope, about } = step;
  const { previous, seq = 0 } = standing;
  if (answers !== undefined) run.pin(answers, view.records.get(run.find(answers) ?? run.refuseUse(answers)).version);
  // What a lookup finds does not depend on what the work is for.
  for (const ground of step.kind === "observation" ? [] : groundsFor(handle, scope)) run.pin(ground.id, ground.version);
  run.closesOver(captured.items);
  const { data, left, isShaped } = await whileHolding(handle, { id, fence, leaseMs }, (loss) =>
    enter(run, async () => {
      let causes = standing.why?.length === SHORT_WHY ? undefined : (standing.why ?? []);
      const context = {
        previous: previous?.rewound ? undefined : (previous as Item<never>),
        get why() {
          causes ??= why(view, view.node(id));
          return causes;
        },
        // Node makes a signal on first use, which takes time that most steps need not pay.
        get signal() {
          return loss.signal;
        },
      };
      const { value, left } = await captured.during(() => body.run(run, context));
      const fresh = await dataOf(id, value, schema);
      const isShaped = schema !== undefined && !isDeepStrictEqual(value, fresh);
      return { data: previous ? await resultOf(step, previous, fresh) : fresh, left, isShaped };
    }),
  );
  for (const item of captured.items) run.glance(item.id, item);
  const { pins, selections } = run.end();
  const { kind = previous?.kind ?? "artifact", text = previous?.text ?? id } = step;
  const session = scope ? undefined : servedSession.getStore();
  const put = { op: "put", id, kind, text, title, data, scope, session, about, answers, reliesOn: pins } as const;
  const [result] = (handle.gate ? await admit(handle, [defined(put)]) : [put]) as Checked<"put">[];
  const [found, nested] = [previous && { version: previous.version, seq }, [...run.nested].sort()];
  const finished = { fence, found, result, pins, selections, nested, isShaped, left, briefed: run.firstBrief };
  const { value: stored } = await handle.writer.write(handle.actor, (context) => {
    captured.checkNoGaps();
    const stored: { item?: Item } = {};
    if (finishStep(context, stepOf(asking), finished))
      context.atEnd(() => Object.assign(stored, { item: itemAt(view, view.node(id)) }));
    return stored;
  });
  return stored.item;
}

/** A script that never looks at `status` would otherwise go on paying for the step on every run. */
function warnOfReruns({ writer: { view }, steps }: Handle, id: string): void {
  for (const name of restlessNames(view.records.get(view.node(id)).step)) {
    if (addIfNew(steps.warned, name)) process.emitWarning(adviceOnReruns([id], name), "RelianceWarning");
  }
}

/** Formats 1 and 2 kept no digest of a step's closure, and format 1 none of its options. */
function lacksDigests(stored: StepState | undefined, { closure, options }: StepInputs): boolean {
  return (
    stored !== undefined &&
    stored.closure === undefined &&
    (closure ?? (stored.options ? undefined : options)) !== undefined
  );
}

async function obtain(asking: Asking, outer?: StepRun, span?: Span): Promise<Item<unknown>> {
  const { handle, step, body } = asking;
  const { writer, steps } = handle;
  const { view, clock } = writer;
  const { id, schema } = step;
  span?.note({ id, outcome: "reused" });
  const node = view.ids.find(id);
  if (node !== undefined) await firstLooks(handle, node);
  const patientUntilMs = clock.now() + step.leaseMs;
  for (let waits = 0; ; ) {
    if (outer) checkNoRing(handle, outer.id, id);
    const heard = view.recordOf(id)?.step?.files;
    if (asking.captured.files) await asking.captured.lookAtFiles(heard);
    if (lacksDigests(view.recordOf(id)?.step, asking.captured.takes))
      step.isMisfit ||= await (await import("../../upgrade/steps.js")).upgradeStep(handle, stepOf(asking), body.fn);
    const standing = await ask(asking);
    const { next, previous } = standing;
    // Another worker's run may have read other files than those that were looked at.
    if (next === "reuse" && asking.captured.files && !sameJson(heard, view.recordOf(id)?.step?.files)) continue;
    const reused = next === "reuse" && (await typed(previous as Item, schema));
    if (reused) return reused;
    if (next === "reuse") step.isMisfit = true;
    if (next === "wait" && outer && !steps.awaiting.has(id)) await announceWait(handle, id);
    // A promise may be waiting for the step itself to begin.
    if (next === "await" && clock.now() > patientUntilMs) step.again = true;
    if (next === "wait" || next === "await") await backOff(clock, waits++, POLL_MS);
    // When a commit's reply is lost, the news that it landed can come with the news of a takeover.
    if (standing.next !== "run" || !stillHolds(writer, id, standing.fence)) continue;

    const run = new StepRun(view, id, standing.fence);
    steps.awaiting.set(id, run.nested);
    span?.note({ outcome: "ran", ...whyItRuns(previous, standing.why) });
    let item: Item | undefined;
    try {
      item = await runOnce(asking, run, standing);
    } catch (error) {
      run.isOver = true;
      if (outer && !outer.isOver) outer.absorb(run);
      await noteFailure(handle, id, run.fence, error, step);
      throw error;
    } finally {
      if (steps.awaiting.get(id) === run.nested) steps.awaiting.delete(id);
    }
    step.again = step.isMisfit = false;
    if (!item) continue;
    warnOfReruns(handle, id);
    if (!schema) return item;
    const data = outputOf(await schema["~standard"].validate(item.data), `The stored result of ${quote(id)}`);
    return Object.freeze({ ...item, data });
  }
}

export async function derive(handle: Handle, id: string, body: StepBody, options: object = {}): Promise<Item<unknown>> {
  const step = parse(request, { ...options, id }, "derive");
  const captured = new Captured(handle, step, body.fn);
  const outer = enclosing(handle).next().value;
  const wasInStep = isInStep();
  handle.steps.asked.add(id);
  if (outer?.id !== id) outer?.nested.add(id);
  const traced = (span?: Span): Promise<Item<unknown>> => {
    const obtained = obtain({ handle, step, body, captured }, outer, span);
    return span ? endStep(span, step.inputs, obtained) : obtained;
  };
  try {
    const item = await handle.shutdown.track(() => handle.writer.tracing.during("step", traced));
    if (outer && !outer.isOver) outer.pin(id, item.version);
    captured.settle(item as Item);
    noteVersions(handle, [item]);
    return wasInStep ? usedWhereRead(handle, item) : item;
  } catch (error) {
    // The outer step may catch this, and then relies on the inner one's having no result.
    if (outer && !outer.isOver && outer.id !== id) outer.find(id);
    throw error;
  }
}
