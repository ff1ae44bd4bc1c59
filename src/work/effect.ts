import { backOff } from "../model/clock.js";
import type { Fields } from "../model/commands.js";
import { hasCode, NotPerformed, RelianceError, refuse } from "../model/errors.js";
import { copyJson, digest, type Json } from "../model/json.js";
import { parseCommand } from "../model/parse.js";
import { quote } from "../model/wording.js";
import { type Deciding, target } from "../view/decide/context.js";
import { checkClaim } from "../view/decide/decide.js";
import {
  begin,
  clearToRun,
  effectOf,
  type Intent,
  phaseNow,
  refuseCompensated,
  settle,
  takeOver,
} from "../view/decide/effects.js";
import { DEFAULT_LEASE_MS, lease, stillHolds } from "../view/decide/leases.js";
import { expire } from "../view/decide/sightings.js";
import { errorText, POLL_MS, whileHolding } from "./lease.js";
import type { Session } from "./session.js";
import { admit } from "./submit.js";

/** One attempt at an effect. */
export interface Attempt<Input = Json | undefined> {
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
export type Effect<Input, Result> = Fields<"intend", "input" | "compensates"> & {
  readonly input?: Input;
  readonly run: (attempt: Attempt<Input>) => Result | Promise<Result>;
  /** Asks the other side what became of an attempt that is in doubt. */
  readonly reconcile?: (attempt: Attempt<Input>) => Reconciled<Result> | Promise<Reconciled<Result>>;
};

type Functions = Pick<Effect<Json | undefined, unknown>, "run" | "reconcile">;
type Done = { readonly result: unknown };

/** Shaped as a UUID, which is what the strictest services take. */
export function keyOf(identity: string, id: string): string {
  return digest([identity, id]).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

/** One hold on an effect, from taking its fence to recording an outcome. */
class Holder {
  readonly #session: Session;
  readonly #intent: Intent;
  readonly #fence: number;
  /** Whether an earlier attempt may have happened. */
  #doubt: boolean;

  constructor(session: Session, intent: Intent, fence: number, doubt: boolean) {
    this.#session = session;
    this.#intent = intent;
    this.#fence = fence;
    this.#doubt = doubt;
  }

  /** Returns nothing if the effect was taken out of its hands before it ran. */
  async carryOut({ run, reconcile }: Functions, attempt: Attempt): Promise<Done | undefined> {
    if (this.#doubt) {
      let cause: unknown;
      const answer = await (async () => reconcile?.(attempt))().catch((error) => {
        cause = error;
      });
      if (answer?.done === true) return this.#succeed(answer.result);
      this.#doubt = answer?.done !== false;
      if (this.#doubt && !this.#intent.idempotent) return this.#giveUp(cause);
      if (!(await this.#clearAgain())) return undefined;
    }
    let result: unknown;
    try {
      result = await run(attempt);
    } catch (error) {
      if (!(error instanceof NotPerformed)) this.#doubt = true;
      await this.#fail(errorText(error));
      throw error;
    }
    return this.#succeed(result);
  }

  async #giveUp(cause: unknown): Promise<undefined> {
    if (!(await this.#fail(cause === undefined ? undefined : errorText(cause)))) return undefined;
    const advice = "Find out whether it did, then settle it, or give the effect a reconcile function.";
    throw new RelianceError("in-doubt", `${quote(this.#intent.id)} may have happened. ${advice}`, { cause });
  }

  async #clearAgain(): Promise<boolean> {
    const { id, leaseMs = DEFAULT_LEASE_MS } = this.#intent;
    const clear = (context: Deciding): boolean => {
      if (!stillHolds(context, id, this.#fence)) return false;
      clearToRun(context, this.#intent);
      lease(context, id, leaseMs, this.#fence);
      return true;
    };
    try {
      return await gated(this.#session, clear);
    } catch (error) {
      await this.#fail(errorText(error));
      throw error;
    }
  }

  /** Says whether this attempt still spoke for the effect. If the store is away, the lapse of the lease says the same. */
  async #fail(error: string | undefined): Promise<boolean> {
    const { writer, actor } = this.#session;
    const { id } = this.#intent;
    const note = (context: Deciding): boolean => {
      const { phase, fence } = effectOf(target(context, id));
      if (fence !== this.#fence || phase === "done" || phase === "compensated") return false;
      const outcome = this.#doubt ? "in-doubt" : "failed";
      if (phase !== outcome) context.emit({ type: "settled", id, phase: outcome, error });
      return true;
    };
    return (await writer.write(actor, note).catch(() => ({ value: true }))).value;
  }

  /** It has happened, and that goes on record even if its result cannot. */
  async #succeed(value: unknown): Promise<Done> {
    const { writer, actor } = this.#session;
    const { id } = this.#intent;
    const note = (outcome: { result?: Json; error?: string }) => (context: Deciding) => {
      settle(context, { id, phase: "done", fence: this.#fence, ...outcome });
      return { result: effectOf(target(context, id)).result };
    };
    try {
      const result = value === undefined ? undefined : copyJson(value, "result");
      return (await writer.write(actor, note({ result }))).value;
    } catch (error) {
      const reason = errorText(error).replace(" Nothing was written.", "");
      await writer.write(actor, note({ error: `The result was not kept: ${reason}` }));
      return { result: value };
    }
  }
}

/** A refusal undoes the expiry that caused it. Put that on record, so that `why` can explain the refusal. */
async function gated<T>({ writer, actor }: Session, plan: (context: Deciding) => T, seen?: number): Promise<T> {
  try {
    return (await writer.write(actor, plan, { seen })).value;
  } catch (error) {
    if (hasCode(error, "unsupported")) await writer.write(actor, expire, { background: true });
    throw error;
  }
}

/** The stored result, or a hold on the effect, or neither while someone else is running it. */
function approach(context: Deciding, intent: Intent): { done?: Done; fence?: number; doubt?: boolean; input?: Json } {
  const { id } = intent;
  const phase = phaseNow(context, id);
  if (phase === "done") return { done: { result: effectOf(target(context, id)).result } };
  if (phase === "compensated") refuseCompensated(id);
  if (phase === "running") return {};
  checkClaim(context, intent);
  const doubt = phase === "in-doubt";
  const fence = doubt ? takeOver(context, intent) : begin(context, intent);
  return { fence, doubt, input: effectOf(target(context, id)).input };
}

export async function effect<Input, Result>(
  session: Session,
  given: Effect<Input, Result> & { compensates?: string },
): Promise<Result> {
  const { writer } = session;
  const { run, reconcile, ...fields } = given ?? {};
  const { seen } = writer;
  if (typeof run !== "function") refuse("invalid", "An effect needs a run function.");
  const [intent] = (await admit(session, [parseCommand({ ...fields, op: "intend" })])) as Intent[];
  const { id, leaseMs = DEFAULT_LEASE_MS } = intent;
  const key = keyOf(writer.view.identity, id);

  for (let waits = 0; ; waits++) {
    const { done, fence, doubt = false, input } = await gated(session, (context) => approach(context, intent), seen);
    if (done) return done.result as Result;
    if (fence === undefined) await backOff(writer.clock, waits, POLL_MS);
    else {
      const outcome = await whileHolding(session, { id, fence, leaseMs }, (signal) =>
        new Holder(session, intent, fence, doubt).carryOut({ run, reconcile } as Functions, {
          key,
          fence,
          input,
          signal,
        }),
      );
      if (outcome) return outcome.result as Result;
    }
  }
}
