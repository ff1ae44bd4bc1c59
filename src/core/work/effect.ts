import * as z from "zod";
import type { Checked, Fields } from "../model/commands.js";
import { hasCode, RelianceError, refuse } from "../model/errors.js";
import * as field from "../model/fields.js";
import { defined, digest, type Json } from "../model/json.js";
import { parse, parseCommand } from "../model/parse.js";
import { quote } from "../model/wording.js";
import { backOff } from "../platform/clock.js";
import type { Span } from "../platform/tracing.js";
import { requestApproval, Unapproved, withdrawApproval } from "../rules/decide/approvals.js";
import { type Deciding, target } from "../rules/decide/context.js";
import { checkAsserted } from "../rules/decide/decide.js";
import {
  begin,
  effectOf,
  type Intent,
  phaseNow,
  refuseCompensated,
  refuseInDoubt,
  takeOver,
} from "../rules/decide/effects.js";
import { dropOvertakenFailures } from "../rules/decide/failures.js";
import { DEFAULT_LEASE_MS } from "../rules/decide/leases.js";
import { probedBeneath } from "../rules/decide/probed.js";
import { isOtherRequest, mayMove, moveEffect } from "../rules/decide/repeats.js";
import { hadInput, memberFor } from "../rules/decide/series.js";
import type { AsOf } from "../rules/trial.js";
import type { EffectState } from "../state/record.js";
import type { View } from "../state/view.js";
import { type EffectFunctions, perform, recover, writeOrExpire } from "./attempt.js";
import { noteRefusal } from "./failure.js";
import { groundsFor, type Handle } from "./handle.js";
import { POLL_MS, whileHolding } from "./lease.js";
import { storeKeptReceipts, unstoredResult } from "./receipts.js";
import { recheck } from "./recheck.js";
import { inServedSession } from "./served-session.js";
import { asOf, noteWriting } from "./steps/reads.js";
import { admit, checkSeen } from "./submit.js";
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
export function idempotencyKeyOf(view: View, id: string): string {
  // After a restore, a series gives an id out again. Under the old key, a new input would be turned away as a repeat.
  const inputDigest = view.recordOf(id)?.effect?.digest;
  const hex = digest([view.identity, id, ...(inputDigest === undefined ? [] : [inputDigest])]);
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

const extras = z.object({
  seen: field.seq.optional(),
  series: field.series.optional(),
  approval: z.literal("user").optional(),
});

interface EffectCall {
  /** In a series, its id is a stand-in until `intentNow` has picked one. */
  readonly request: Intent;
  readonly functions: EffectFunctions;
  readonly asOf: AsOf;
}

/** An effect that names no supports rests on the handle's grounds. A compensation rests on nothing. */
export function onGrounds<T extends Checked<"intend">>(handle: Handle, command: T): T {
  const pins = groundsFor(handle, command.scope);
  const isNamed = (command.reliesOn ?? command.supports ?? command.compensates) !== undefined;
  return pins.length === 0 || isNamed ? command : { ...command, reliesOn: pins };
}

function parseEffect(handle: Handle, given: unknown): EffectCall {
  if (typeof given !== "object" || !given) refuse("invalid", "effect takes one object, as in { id, text, run }.");
  const { run, reconcile, series, approval, seen, ...fields } = given as Effect<Json | undefined, unknown>;
  parse(extras, given, "effect");
  if (series !== undefined && fields.id !== undefined) refuse("invalid", "Give an effect an id or a series, not both.");
  const command = parseCommand({ ...fields, id: series ?? fields.id, op: "intend" }, "effect") as Checked<"intend">;
  const name = quote(command.id);
  if (series !== undefined && command.input === undefined)
    refuse("invalid", `The series ${name} needs an input, since it runs again only when that changes.`);
  if (typeof run !== "function") refuse("invalid", `The effect ${name} needs a run function.`);
  if (reconcile !== undefined && typeof reconcile !== "function")
    refuse("invalid", `In effect ${name}, reconcile must be a function.`);
  const request = {
    ...onGrounds(handle, inServedSession(handle)(command)),
    series,
    approval,
    required: !handle.isUntracked,
  };
  return { request, functions: { run, reconcile }, asOf: asOf(handle, seen) };
}

function intentNow(view: View, request: Intent): Intent {
  const { series, input } = request;
  return series === undefined ? request : { ...request, id: memberFor(view, series, input) };
}

/** What a call finds, or has just brought about. */
type Approach = { readonly intent: Intent } & (
  | { readonly step: "wait" | "ask the gate" | "unstored" }
  | { readonly step: "look"; readonly probed: readonly string[] }
  | { readonly step: "done" | "perform" | "recover"; readonly state: EffectState }
);

/** What has been seen to outside the lock: the id that has passed the gate, and the id whose probes have just looked. */
interface Prepared {
  admitted?: string;
  looked?: string;
}

/** Takes a hold on the effect, unless it is done or someone else is running it. */
function approach(handle: Handle, context: Deciding, request: Intent, { admitted, looked }: Prepared): Approach {
  const intent = intentNow(context.view, request);
  const { id } = intent;
  const phase = phaseNow(context, id);
  const state = (): EffectState => effectOf(target(context, id));
  if (phase === "done") {
    withdrawApproval(context, intent);
    dropOvertakenFailures(context, intent);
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
  const probed = looked === id ? [] : probedBeneath(context, intent);
  if (probed.length > 0) return { intent, step: "look", probed };
  checkAsserted(context, intent);
  if (phase === "in-doubt") takeOver(context, intent);
  else begin(context, intent);
  return { intent, step: phase === "in-doubt" ? "recover" : "perform", state: state() };
}

/** Puts the effect to the user and throws, unless it has been approved or begun in the meantime. */
async function askUser({ writer, actor }: Handle, request: Intent, asOf: AsOf): Promise<void> {
  const ask = (context: Deciding): Unapproved | undefined => {
    const intent = intentNow(context.view, request);
    if ((phaseNow(context, intent.id) ?? "failed") !== "failed") return undefined;
    const approval = requestApproval(context, intent);
    return approval.answer === "approved" ? undefined : new Unapproved(intent.id, approval);
  };
  const { value: refusal } = await writer.write(actor, ask, asOf);
  if (refusal) throw refusal;
}

/** Moves a done effect to the call's supports, if it may follow them, they stand, and this actor may. */
async function restate(handle: Handle, intent: Intent, asOf: AsOf): Promise<void> {
  const { writer, actor } = handle;
  const { id, supports, reliesOn } = intent;
  const move = (context: Deciding): void => moveEffect(context, intent);
  try {
    // Most calls change nothing, and should trouble neither the gate nor the lock.
    if (writer.preview(actor, move, asOf).seq === writer.view.seq) return;
    await admit(handle, [{ op: "reaffirm", id, supports, reliesOn: supports ? reliesOn : (reliesOn ?? []) }]);
    await writer.write(actor, move, asOf);
  } catch (error) {
    if (!hasCode(error, "unsupported") && !hasCode(error, "authority")) throw error;
  }
}

/** The result is that of another request, and nothing in the ledger would say so. */
function refuseOtherInput(id: string, result: unknown): never {
  const advice = "Give this one an id of its own, or use a series. If what was done will do, reaffirm it.";
  const problem = `${quote(id)} was done with another input, and was not run again.`;
  throw Object.assign(new RelianceError("conflict", problem, { advice }), { result });
}

const OUTCOMES = { done: "reused", perform: "ran", recover: "recovered" } as const;

async function carryOut(handle: Handle, { request, functions, asOf }: EffectCall, span?: Span): Promise<unknown> {
  const { writer } = handle;
  const { series, leaseMs = DEFAULT_LEASE_MS } = request;
  if (handle.receipts.size > 0) await storeKeptReceipts(handle);
  const prepared: Prepared = {};

  for (let waits = 0; ; waits++) {
    let next: Approach;
    try {
      next = await writeOrExpire(handle, (context) => approach(handle, checkSeen(context), request, prepared), asOf);
    } catch (error) {
      if (!(error instanceof Unapproved) || error.proposal !== undefined) {
        return noteRefusal(handle, intentNow(writer.view, request).id, error);
      }
      await askUser(handle, request, asOf);
      continue;
    }
    const { intent, step } = next;
    const { id } = intent;
    span?.note({ id });
    if (step === "unstored") throw unstoredResult(handle, id);
    if (step === "wait") await backOff(writer.clock, waits, POLL_MS);
    if (step === "ask the gate") {
      await admit(handle, [defined(intent)]);
      prepared.admitted = id;
    }
    if (next.step === "look") await recheck(handle, next.probed, { background: true });
    prepared.looked = step === "look" ? id : undefined;
    if (!("state" in next)) continue;

    const { fence = 0, input, result } = next.state;
    span?.note({ outcome: OUTCOMES[next.step], fence });
    // A series first deals with a member in doubt, whatever that set out to send.
    const isWanted = series === undefined || hadInput({ id, effect: next.state }, request.input);
    const outcome =
      step === "done"
        ? { result }
        : await whileHolding(handle, { id, fence, leaseMs }, ({ signal }) => {
            const attempt = { id, key: idempotencyKeyOf(writer.view, id), fence, input, signal };
            return (step === "recover" ? recover : perform)({ handle, intent, attempt, asOf, isWanted }, functions);
          });
    if (!outcome || !isWanted) continue;
    if (step === "perform") return outcome.result;
    if (isOtherRequest(writer.view, intent)) refuseOtherInput(id, outcome.result);
    if (mayMove(writer.view, intent)) await restate(handle, intent, asOf);
    return outcome.result;
  }
}

export async function effect<Input, Result>(
  handle: Handle,
  given: Effect<Input, Result> & { compensates?: string },
): Promise<Result> {
  const call = parseEffect(handle, given);
  if (call.request.series === undefined) noteWriting(handle, call.request);
  const { tracing, view } = handle.writer;
  const traced = (span?: Span): Promise<unknown> =>
    span ? traceEffect(span, view, call.request, (noting) => carryOut(handle, call, noting)) : carryOut(handle, call);
  return (await handle.shutdown.track(() => tracing.during("effect", traced))) as Result;
}
