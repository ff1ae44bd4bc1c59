import { hasCode, RelianceError, wroteNothing } from "../model/errors.js";
import { quote, startOf } from "../model/wording.js";
import { maskCredentials } from "../platform/credentials.js";
import { servedSession } from "../platform/served.js";
import { failStep, noteUnfunded, type StepPlacement } from "../rules/decide/failures.js";
import type { Handle } from "./handle.js";

/** The message of a thrown value, masked and short enough to keep. A refusal's last sentence would be untrue of a kept failure. */
export function errorText(error: unknown): string {
  const message = error instanceof Error ? error.message || error.name : String(error);
  return startOf(
    maskCredentials(wroteNothing(error) ? `${error.problem} ${error.advice ?? ""}`.trim() : message),
    2000,
  );
}

/** Ends a step's lease with its error, which `resume` lists until the step succeeds. */
export async function noteFailure(
  handle: Handle,
  id: string,
  fence: number,
  error: unknown,
  step?: StepPlacement,
): Promise<void> {
  const placed = { ...step, session: servedSession.getStore() };
  // The caller needs the step's own error more than the store's.
  await handle.writer
    .write(handle.actor, (context) => failStep(context, id, fence, errorText(error), placed))
    .catch(() => {});
}

/** Throws a refusal again. Work that a budget kept from beginning is missing all the same, so that is put on record. */
export async function noteRefusal({ writer, actor, isUntracked }: Handle, id: string, error: unknown): Promise<never> {
  if (!hasCode(error, "budget") || isUntracked) throw error;
  await writer.write(actor, (context) => noteUnfunded(context, id, errorText(error))).catch(() => {});
  throw withOutcome(error, `${quote(id)} was not run.`);
}

/** A refusal that came after work was done, told so that nobody takes it that nothing happened. */
export function withOutcome(error: unknown, outcome: string): unknown {
  if (!(error instanceof RelianceError)) return error;
  return new RelianceError(error.code, error.problem, { advice: error.advice, outcome, cause: error });
}
