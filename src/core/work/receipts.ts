import { Replaced } from "../history/faults.js";
import type { Actor } from "../model/authority.js";
import { hasCode, RelianceError } from "../model/errors.js";
import { copyJson } from "../model/json.js";
import { quote } from "../model/wording.js";
import { backOff } from "../platform/clock.js";
import { type Deciding, target } from "../rules/decide/context.js";
import { type EffectOutcome, effectOf, noteDone } from "../rules/decide/effects.js";
import type { Plan } from "../rules/trial.js";
import type { EffectState } from "../state/record.js";
import { errorText } from "./failure.js";
import type { Handle } from "./handle.js";

/** What an effect returned, which the handle keeps until the store has it. */
export interface Receipt {
  readonly actor: Actor;
  readonly value: unknown;
  readonly outcome: EffectOutcome;
  /** The stored result is the same as `value`. */
  readonly isExact: boolean;
  /** The call that ran the effect has stopped trying, so nobody should wait for it. */
  readonly isOverdue?: true;
}

const RETRY_MS = 15_000;
const LONGEST_PAUSE_MS = 500;

/** As `JSON.stringify` has it. That makes `{}` of a `Map` or a `Response`, which must not pass without a word. */
function stringified(value: unknown): EffectOutcome {
  let error: string | undefined;
  const text = JSON.stringify(value, (_, part) => {
    const type = Object.prototype.toString.call(part).slice(8, -1);
    const isEmptied = typeof part === "object" && part && type !== "Object" && type !== "Array";
    if (isEmptied && Object.keys(part).length === 0) error ??= `A ${type} in the result was not kept.`;
    return part;
  });
  return { result: copyJson(text === undefined ? value : JSON.parse(text), "result"), error };
}

function receiptOf(actor: Actor, value: unknown): Receipt {
  try {
    return { actor, value, isExact: true, outcome: value === undefined ? {} : { result: copyJson(value, "result") } };
  } catch {
    try {
      return { actor, value, isExact: false, outcome: stringified(value) };
    } catch (error) {
      return { actor, value, isExact: false, outcome: { error: `The result was not kept: ${errorText(error)}` } };
    }
  }
}

/** Writes news that nobody else has, and outlasts a store that is full or failing for a moment. */
export async function insist<T>({ writer, actor }: Handle, plan: Plan<T>, onFailure?: () => void): Promise<T> {
  const { clock } = writer;
  const startedAt = clock.now();
  // The tries are counted too, in case the clock is set back.
  for (let tries = 0; ; tries++) {
    writer.checkOpen();
    try {
      return (await writer.write(actor, plan)).value;
    } catch (error) {
      onFailure?.();
      const isOver = clock.now() - startedAt > RETRY_MS || tries * LONGEST_PAUSE_MS > 2 * RETRY_MS;
      if (isOver || error instanceof Replaced || !hasCode(error, "storage")) throw error;
    }
    await backOff(clock, tries, LONGEST_PAUSE_MS);
  }
}

/** A result often repeats the input, so one that arrives after a redaction would bring that back. */
const ERASED: EffectOutcome = { error: "The result was not kept, because the effect was redacted." };

function noting(id: string, outcome: EffectOutcome): Plan<EffectState> {
  return (context: Deciding) => {
    const item = target(context, id);
    noteDone(context, item, effectOf(item).erased ? ERASED : outcome);
    return effectOf(target(context, id));
  };
}

/** Stores what a done effect returned, and gives the caller's result. If it cannot, the error carries that. */
export async function storeReceipt(handle: Handle, id: string, value: unknown): Promise<unknown> {
  const { writer, actor, receipts } = handle;
  const receipt = receiptOf(actor, value);
  try {
    const stored = await insist(handle, noting(id, receipt.outcome), () => receipts.set(id, receipt));
    receipts.delete(id);
    return receipt.isExact && !stored.erased ? stored.result : value;
  } catch (cause) {
    receipts.set(id, { ...receipt, isOverdue: true });
    const reason = errorText(cause);
    // A disk with no room for the result may have room to say that it happened, which keeps others from doing it.
    const error = `The result is not stored yet: ${reason}`;
    const { outcome } = receipt;
    const bare = outcome.result === undefined ? outcome : ({ error, awaitsResult: true } as const);
    const state = await writer.write(actor, noting(id, bare)).then(
      () => "is on record as done, but without its result",
      () => "may not be on record as done",
    );
    const message = `${quote(id)} happened, and ${state}: ${reason} This error's \`result\` holds what it returned.`;
    throw Object.assign(new RelianceError("storage", message, { cause }), { result: value });
  }
}

/** Tries once more to store each receipt that the store would not take. What still fails stays kept. */
export async function storeKeptReceipts({ writer, receipts }: Handle): Promise<void> {
  const store = async ([id, { actor, outcome }]: [string, Receipt]): Promise<void> => {
    await writer.write(actor, noting(id, outcome), { background: true });
    receipts.delete(id);
  };
  await Promise.allSettled([...receipts].map(store));
}

/** For a call about an effect whose result is still not in the store. */
export function unstoredResult({ receipts }: Handle, id: string): RelianceError {
  const kept = receipts.get(id);
  const advice = kept
    ? "This error's `result` holds what it returned."
    : "The worker that ran it will try again. If that worker has gone, settle it as done, with its result.";
  const error = new RelianceError("storage", `${quote(id)} happened, but its result is not stored yet.`, { advice });
  return kept ? Object.assign(error, { result: kept.value }) : error;
}
