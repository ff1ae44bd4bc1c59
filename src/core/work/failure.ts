import { RelianceError, withoutOutcome } from "../model/errors.js";

/** The message of a thrown value, short enough to keep. A refusal's last sentence would be untrue of a kept failure. */
export function errorText(error: unknown): string {
  const message = error instanceof Error ? error.message || error.name : String(error);
  return withoutOutcome(message).slice(0, 2000);
}

/** A refusal that came after work was done, told so that nobody takes it that nothing happened. */
export function reworded(error: unknown, tell: (reason: string) => string): unknown {
  return error instanceof RelianceError
    ? new RelianceError(error.code, tell(errorText(error)), { cause: error })
    : error;
}
