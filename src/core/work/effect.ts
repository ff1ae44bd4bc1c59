import * as z from "zod";
import type { Checked, Fields } from "../model/commands.js";
import { hasCode, refuse } from "../model/errors.js";
import * as field from "../model/fields.js";
import { defined, digest, type Json } from "../model/json.js";
import { parse, parseCommand } from "../model/parse.js";
import { quote } from "../model/wording.js";
import { backOff } from "../platform/clock.js";
import type { Span } from "../platform/tracing.js";
import { requestApproval, Unapproved, withdrawApproval } from "../rules/decide/approvals.js";
import { type Deciding, target } from "../rules/decide/context.js";
import { checkAsserted, decideAll } from "../rules/decide/decide.js";
import {
  begin,
  effectOf,
  type Intent,
  phaseNow,
  refuseCompensated,
  refuseInDoubt,
  takeOver,
} from "../rules/decide/effects.js";
import { DEFAULT_LEASE_MS } from "../rules/decide/leases.js";
import { hadInput, memberFor } from "../rules/decide/series.js";
import { preview } from "../rules/trial.js";
import type { EffectState } from "../state/record.js";
import type { View } from "../state/view.js";
import { type Functions, perform, recover, writeOrExpire } from "./attempt.js";
import type { Handle } from "./handle.js";
import { POLL_MS, whileHolding } from "./lease.js";
import { storeKeptReceipts, unstoredResult } from "./receipts.js";
import { admit, checkSeen, submit } from "./submit.js";
import { traceEffect } from "./trace.js";

/** One attempt at an effect. */
export interface Attempt<Input = Json | undefined> {
  /** The effect's id, which in a series is `name#n`. */
  readonly id: string;
  /** The same for every attempt. Give it to the other side as an idempotency key. */
  readonly key: string;
  /** Higher for each attempt. The other side can turn away any lower than the highest that it has seen. */
  readonly fence: number;
  /** As the first attempt had it, when this one is a retry out of doubt. */
  readonly input: Input;
  /** Aborts if this attempt loses its lease. */
  readonly signal: AbortSignal;
}

/** `{ done: false }` says that it has not happened and no earlier attempt still can. `undefined` is "cannot tell". */
export type Reconciled<Result> =
  { readonly done: true; readonly result?: Result } | { readonly done: false } | undefined;

/** Something to do in the outside world, at most once. */
export type Effect<Input, Result> = Fields<"intend", "id" | "input" | "compensates"> & {
  /** Names an effect that happens once. Give this or `series`. */
  readonly id?: string;
  /** Names a write that follows its `input`: it happens again whenever that differs from the last one sent. */
  readonly series?: string;
  /** Makes a proposal and throws `authority`, unless the user has approved this input on these supports. */
  readonly approval?: "user";
  /** The position that the caller had read to. Bare ids and selections are taken as of then. */
  readonly seen?: number;
  readonly input?: Input;
  readonly run: (attempt: Attempt<Input>) => Result | Promise<Result>;
  /** Asks the other side what became of an attempt that is in doubt. */
  readonly reconcile?: (attempt: Attempt<Input>) => Reconciled<NoInfer<Result>> | Promise<Reconciled<NoInfer<Result>>>;
};

/** Shaped as a UUID, which is what the strictest services take. */
export function keyOf(view: View, id: string): string {
  const node = view.ids.find(id);
  // After a restore, a series gives an id out again. Under the old key, a new input would be turned away as a repeat.
  const inputDigest = node === undefined ? undefined : view.records.get(node).effect?.digest;
  return digest([view.identity, id, ...(inputDigest === undefined ? [] : [inputDigest])]).replace(
    /^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/,
    "$1-$2-8$3-8$4-$5",
  );
}

const extras = z.object({
  seen: field.seq.optional(),
  series: field.series.optional(),
  approval: z.literal("user").optional(),
});

interface Call {
  /** In a series, its id is a stand-in until `intentNow` has picked one. */
  readonly request: Intent;
  readonly functions: Functions;
  readonly seen?: number;
}

function parseEffect(given: unknown): Call {
  if (typeof given !== "object" || !given) refuse("invalid", "effect takes one object, as in { id, text, run }.");
  const { run, reconcile, series: _, approval: __, seen: ___, ...fields } = given as Effect<Json | undefined, unknown>;
  const { series, approval, seen } = parse(extras, given, "effect");
  if (series !== undefined && fields.id !== undefined) refuse("invalid", "Give an effect an id or a series, not both.");
  const command = parseCommand({ ...fields, id: series ?? fields.id, op: "intend" }, "effect") as Checked<"intend">;
  const name = quote(command.id);
  if (series !== undefined && command.input === undefined) {
    refuse("invalid", `The series ${name} needs an input, since it runs again only when that changes.`);
  }
  if (typeof run !== "function") refuse("invalid", `The effect ${name} needs a run function.`);
  if (reconcile !== undefined && typeof reconcile !== "function") {
    refuse("invalid", `In effect ${name}, reconcile must be a function.`);
  }
  return { request: { ...command, series, approval }, functions: { run, reconcile }, seen };
}

function intentNow(view: View, request: Intent): Intent {
  const { series, input } = request;
  return series === undefined ? request : { ...request, id: memberFor(view, series, input) };
}

/** What a call finds, or has just brought about. */
type Next = { readonly intent: Intent } & (
  | { readonly step: "wait" | "ask the gate" | "unstored" }
  | { readonly step: "done" | "perform" | "recover"; readonly state: EffectState }
);

/** Takes a hold on the effect, unless it is done or someone else is running it. `admitted` has passed the gate. */
function approach(handle: Handle, context: Deciding, request: Intent, admitted?: string): Next {
  const intent = intentNow(context.view, request);
  const { id } = intent;
  const phase = phaseNow(context, id);
  const state = (): EffectState => effectOf(target(context, id));
  if (phase === "done") {
    withdrawApproval(context, intent);
    const isAwaited = state().awaitsResult && !state().erased;
    return isAwaited ? { intent, step: "unstored" } : { intent, step: "done", state: state() };
  }
  if (phase === "compensated") refuseCompensated(id);
  handle.shutdown.checkMayStart();
  const kept = handle.receipts.get(id);
  if (kept?.isOverdue) return { intent, step: "unstored" };
  if (kept || phase === "running") return { intent, step: "wait" };
  // A salvage has lost what this member sent, and so its key, which the other side would be asked about.
  const isKeyless =
    phase === "in-doubt" && intent.series !== undefined && state().digest === undefined && state().input === undefined;
  if (isKeyless) refuseInDoubt(context, id);
  if (handle.gate && admitted !== id) return { intent, step: "ask the gate" };
  checkAsserted(context, intent);
  if (phase === "in-doubt") takeOver(context, intent);
  else begin(context, intent);
  return { intent, step: phase === "in-doubt" ? "recover" : "perform", state: state() };
}

/** Puts the effect to the user and throws, unless it has been approved or begun in the meantime. */
async function askUser({ writer, actor }: Handle, request: Intent, seen: number): Promise<void> {
  const ask = (context: Deciding): Unapproved | undefined => {
    const intent = intentNow(context.view, request);
    if ((phaseNow(context, intent.id) ?? "failed") !== "failed") return undefined;
    const approval = requestApproval(context, intent);
    return approval.answer === "approved" ? undefined : new Unapproved(intent.id, approval);
  };
  const { value: refusal } = await writer.write(actor, ask, { seen });
  if (refusal) throw refusal;
}

/** Moves the latest of a series to the call's supports, if they stand and this actor may. It is done in any case. */
async function restate(handle: Handle, { id, supports, reliesOn }: Intent, seen: number): Promise<void> {
  const { writer, actor } = handle;
  const commands = [{ op: "reaffirm", id, supports, reliesOn: supports ? reliesOn : (reliesOn ?? []) } as const];
  try {
    // Most calls change nothing, and should trouble neither the gate nor the lock.
    const { seq } = preview(writer.view, { actor, seen, nowMs: writer.clock.now() }, (context) =>
      decideAll(context, commands),
    );
    if (seq > writer.view.seq) await submit(handle, commands, seen);
  } catch (error) {
    if (!hasCode(error, "unsupported") && !hasCode(error, "authority")) throw error;
  }
}

const OUTCOMES = { done: "reused", perform: "ran", recover: "recovered" } as const;

async function carryOut(
  handle: Handle,
  { request, functions, seen = handle.writer.seen }: Call,
  span?: Span,
): Promise<unknown> {
  const { writer } = handle;
  const { series, leaseMs = DEFAULT_LEASE_MS } = request;
  if (handle.receipts.size > 0) await storeKeptReceipts(handle);
  let admitted: string | undefined;

  for (let waits = 0; ; waits++) {
    let next: Next;
    try {
      next = await writeOrExpire(handle, (context) => approach(handle, checkSeen(context), request, admitted), seen);
    } catch (error) {
      if (!(error instanceof Unapproved) || error.proposal !== undefined) throw error;
      await askUser(handle, request, seen);
      continue;
    }
    const { intent, step } = next;
    const { id } = intent;
    span?.note({ id });
    if (step === "unstored") throw unstoredResult(handle, id);
    if (step === "wait") await backOff(writer.clock, waits, POLL_MS);
    if (step === "ask the gate") {
      await admit(handle, [defined(intent)]);
      admitted = id;
    }
    if (!("state" in next)) continue;

    const { fence = 0, input, result } = next.state;
    span?.note({ outcome: OUTCOMES[next.step], fence });
    // A series first deals with a member in doubt, whatever that set out to send.
    const isWanted = series === undefined || hadInput({ id, effect: next.state }, request.input);
    const outcome =
      step === "done"
        ? { result }
        : await whileHolding(handle, { id, fence, leaseMs }, ({ signal }) => {
            const attempt = { id, key: keyOf(writer.view, id), fence, input, signal };
            return (step === "recover" ? recover : perform)({ handle, intent, attempt, seen, isWanted }, functions);
          });
    if (!outcome || !isWanted) continue;
    if (series !== undefined && step !== "perform") await restate(handle, intent, seen);
    return outcome.result;
  }
}

export async function effect<Input, Result>(
  handle: Handle,
  given: Effect<Input, Result> & { compensates?: string },
): Promise<Result> {
  const call = parseEffect(given);
  const { tracing, view } = handle.writer;
  const traced = (span?: Span): Promise<unknown> =>
    span ? traceEffect(span, view, call.request, (noting) => carryOut(handle, call, noting)) : carryOut(handle, call);
  return (await handle.shutdown.track(() => tracing.during("effect", traced))) as Result;
}
