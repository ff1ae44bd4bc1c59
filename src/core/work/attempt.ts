import { hasCode, NotPerformed, RelianceError } from "../model/errors.js";
import type { Json } from "../model/json.js";
import { quote } from "../model/wording.js";
import { type Deciding, target } from "../rules/decide/context.js";
import { clearToRun, effectOf, hasLostInput, type Intent, undoDone } from "../rules/decide/effects.js";
import { DEFAULT_LEASE_MS, lease, stillHolds } from "../rules/decide/leases.js";
import { setsIn } from "../rules/decide/pins.js";
import { reviseItem } from "../rules/decide/revise.js";
import { expire } from "../rules/decide/sightings.js";
import type { AsOf, Plan } from "../rules/trial.js";
import type { Attempt, Effect, Reconciled } from "./effect.js";
import { errorText, withOutcome } from "./failure.js";
import type { Handle } from "./handle.js";
import { insist, storeReceipt } from "./receipts.js";

export type EffectFunctions = Pick<Effect<Json | undefined, unknown>, "run" | "reconcile">;
export type Performed = { readonly result: unknown };

/** One worker's hold on an effect, from taking its fence to recording an outcome. */
export interface Hold {
  readonly handle: Handle;
  readonly intent: Intent;
  readonly attempt: Attempt;
  readonly asOf: AsOf;
  /** False for a member of a series whose input is not the caller's. */
  readonly isWanted: boolean;
}

/** A refusal undoes the expiry that caused it. Put that on record, so that `why` can explain the refusal. */
export async function writeOrExpire<T>({ writer, actor }: Handle, plan: Plan<T>, asOf: AsOf): Promise<T> {
  try {
    return (await writer.write(actor, plan, asOf)).value;
  } catch (error) {
    if (hasCode(error, "unsupported")) await writer.write(actor, expire, { background: true });
    throw error;
  }
}

/** Runs the effect, unless it was taken out of this worker's hands. `doubt`: an earlier attempt may have happened. */
export async function perform(hold: Hold, { run }: EffectFunctions, doubt = false): Promise<Performed | undefined> {
  const { handle, intent, attempt } = hold;
  // When a commit's reply is lost, the news that it landed can come with the news of a takeover.
  if (!stillHolds(handle.writer, intent.id, attempt.fence)) return undefined;
  let result: unknown;
  try {
    result = await run(attempt);
  } catch (error) {
    await fail(hold, doubt || !(error instanceof NotPerformed), error);
    throw error;
  }
  return succeed(hold, result);
}

/** `true` and `false` are easy slips, and would otherwise pass for "cannot tell" without a word. */
function checkAnswer(answer: Reconciled<unknown>): Reconciled<unknown> {
  if (answer === undefined || answer === null || typeof answer.done === "boolean") return answer;
  throw new TypeError("it must return { done: true, result }, { done: false } or undefined");
}

/** Finds out what became of an effect in doubt, and runs it if that is safe. */
export async function recover(hold: Hold, functions: EffectFunctions): Promise<Performed | undefined> {
  const { intent, attempt } = hold;
  let answer: Reconciled<unknown>;
  let cause: unknown;
  try {
    answer = checkAnswer(await functions.reconcile?.(attempt));
  } catch (error) {
    cause = error;
  }
  if (answer?.done === true) return succeed(hold, answer.result);
  const doubt = answer?.done !== false;
  const isInputLost = hasLostInput(hold.handle.writer.view, intent);
  if (!doubt && (intent.series !== undefined || isInputLost)) {
    // It never happened, so the work goes on with the caller's input and supports.
    await fail(hold, false, undefined);
    return undefined;
  }
  if (!doubt || (intent.idempotent && !isInputLost))
    return (await clearAgain(hold, doubt)) ? perform(hold, functions, doubt) : undefined;
  if (!(await fail(hold, true, cause))) return undefined;
  const reason = cause === undefined ? "" : ` (${errorText(cause)})`;
  const obstacle = intent.idempotent ? " It cannot be repeated, since its input is no longer on record." : "";
  const problem = `${quote(intent.id)} may have happened.${obstacle}`;
  const advice = functions.reconcile
    ? `Its reconcile function could not tell${reason}. Find out whether it did, then settle it.`
    : "Find out whether it did, then settle it, or give the effect a reconcile function.";
  throw new RelianceError("in-doubt", problem, { advice, cause });
}

async function clearAgain(hold: Hold, doubt: boolean): Promise<boolean> {
  const { handle, intent, attempt } = hold;
  const clear = (context: Deciding): boolean => {
    if (!stillHolds(context, intent.id, attempt.fence)) return false;
    handle.shutdown.checkMayStart();
    // An equal input stands on the present supports, but an approval was given for the first ones.
    if (intent.series !== undefined && hold.isWanted && !intent.approval) {
      reviseItem(context, target(context, intent.id), { supports: setsIn(intent) ?? [] });
    }
    clearToRun(context, intent);
    lease(context, intent.id, intent.leaseMs ?? DEFAULT_LEASE_MS, attempt.fence);
    return true;
  };
  try {
    return await writeOrExpire(handle, clear, hold.asOf);
  } catch (error) {
    await fail(hold, doubt, error);
    if (!hold.isWanted && hasCode(error, "unsupported")) {
      const advice = "It cannot be repeated on its old supports. Find out whether it did, then settle it.";
      throw new RelianceError("in-doubt", `${quote(intent.id)} may have happened.`, { advice, cause: error });
    }
    throw withOutcome(error, `An earlier attempt ${doubt ? "may have happened" : "did not happen"}.`);
  }
}

/** Says whether this attempt still spoke for the effect. If the store is away, the lapse of the lease says the same. */
async function fail({ handle, intent: { id }, attempt }: Hold, doubt: boolean, cause: unknown): Promise<boolean> {
  const note = (context: Deciding): boolean => {
    const old = effectOf(target(context, id));
    if (old.fence !== attempt.fence || old.phase === "compensated") return false;
    if (old.phase === "done") {
      if (doubt || !old.secondHand) return false;
      const error = "Someone said that it was done, but its own attempt says that nothing happened.";
      context.emit({ type: "settled", id, phase: "in-doubt", error });
      undoDone(context, id, old);
      return true;
    }
    const phase = doubt ? "in-doubt" : "failed";
    const error = cause === undefined || old.erased ? undefined : errorText(cause);
    if (phase !== old.phase) context.emit({ type: "settled", id, phase, error });
    return true;
  };
  // Only this worker knows that nothing happened, so that news is worth waiting for the store.
  const noted = doubt ? handle.writer.write(handle.actor, note).then(({ value }) => value) : insist(handle, note);
  return noted.catch(() => true);
}

async function succeed({ handle, intent }: Hold, value: unknown): Promise<Performed> {
  return { result: await storeReceipt(handle, intent.id, value) };
}
