import type { Fields } from "../model/commands.js";
import { refuse } from "../model/errors.js";
import { digest, type Json } from "../model/json.js";
import { parseCommand } from "../model/parse.js";
import { quote } from "../model/wording.js";
import { backOff } from "../platform/clock.js";
import { type Deciding, target } from "../rules/decide/context.js";
import { checkAsserted } from "../rules/decide/decide.js";
import { begin, effectOf, type Intent, phaseNow, refuseCompensated, takeOver } from "../rules/decide/effects.js";
import { DEFAULT_LEASE_MS } from "../rules/decide/leases.js";
import { type Done, type Functions, perform, recover, writeOrExpire } from "./attempt.js";
import type { Handle } from "./handle.js";
import { POLL_MS, whileHolding } from "./lease.js";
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
  readonly reconcile?: (attempt: Attempt<Input>) => Reconciled<NoInfer<Result>> | Promise<Reconciled<NoInfer<Result>>>;
};

/** Shaped as a UUID, which is what the strictest services take. */
export function keyOf(identity: string, id: string): string {
  return digest([identity, id]).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

/** The stored result, or a hold on the effect, or neither while someone else is running it. */
function approach(context: Deciding, intent: Intent): { done?: Done; fence?: number; doubt?: boolean; input?: Json } {
  const { id } = intent;
  const phase = phaseNow(context, id);
  if (phase === "done") return { done: { result: effectOf(target(context, id)).result } };
  if (phase === "compensated") refuseCompensated(id);
  if (phase === "running") return {};
  checkAsserted(context, intent);
  const doubt = phase === "in-doubt";
  const fence = doubt ? takeOver(context, intent) : begin(context, intent);
  return { fence, doubt, input: effectOf(target(context, id)).input };
}

async function doneAlready({ writer }: Handle, id: string): Promise<Done | undefined> {
  await writer.catchUp();
  const node = writer.view.ids.find(id);
  const state = node === undefined ? undefined : writer.view.records.get(node).effect;
  return state?.phase === "done" ? { result: state.result } : undefined;
}

export async function effect<Input, Result>(
  handle: Handle,
  given: Effect<Input, Result> & { compensates?: string },
): Promise<Result> {
  const { writer, gate } = handle;
  const { seen } = writer;
  if (typeof given !== "object" || !given) refuse("invalid", "effect takes one object, as in { id, text, run }.");
  const { run, reconcile, ...fields } = given;
  const intent = parseCommand({ ...fields, op: "intend" }, "effect") as Intent;
  const { id, leaseMs = DEFAULT_LEASE_MS } = intent;
  if (typeof run !== "function") refuse("invalid", `The effect ${quote(id)} needs a run function.`);
  if (reconcile !== undefined && typeof reconcile !== "function") {
    refuse("invalid", `In effect ${quote(id)}, reconcile must be a function.`);
  }
  if (gate) {
    // The gate has no say over what has happened.
    const done = await doneAlready(handle, id);
    if (done) return done.result as Result;
    await admit(handle, [intent]);
  }

  for (let waits = 0; ; waits++) {
    const { done, fence, doubt, input } = await writeOrExpire(handle, (context) => approach(context, intent), seen);
    if (done) return done.result as Result;
    if (fence === undefined) await backOff(writer.clock, waits, POLL_MS);
    else {
      const outcome = await whileHolding(handle, { id, fence, leaseMs }, ({ signal }) => {
        const hold = { handle, intent, attempt: { key: keyOf(writer.view.identity, id), fence, input, signal } };
        return (doubt ? recover : perform)(hold, { run, reconcile } as Functions);
      });
      if (outcome) return outcome.result as Result;
    }
  }
}
