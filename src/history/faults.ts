import { messageOf, RelianceError, refuse, withoutOutcome } from "../model/errors.js";
import { FORMAT } from "../model/events.js";
import { quote } from "../model/wording.js";

export function damaged(seq: number, how: string, options?: ErrorOptions): RelianceError {
  const message = `The history is damaged at seq ${seq}: ${how} Restore the ledger from a backup or an export.`;
  return new RelianceError("storage", message, options);
}

export function checkFormat(format: number, subject: string): void {
  if (format <= FORMAT) return;
  const advice = `this release reads up to format ${FORMAT}. Upgrade reliance-graph.`;
  throw new RelianceError("storage", `${subject} is in the newer format ${format}, and ${advice}`);
}

export function closed(): RelianceError {
  return new RelianceError("storage", "The ledger is closed.");
}

/** A handle that went on would give effects the wrong keys, or leave a gap in history. */
export function replaced(): RelianceError {
  return new RelianceError("storage", "The ledger was imported or restored while it was open here. Open it again.");
}

export function refuseOccupied(name: string): never {
  refuse("exists", `The ledger ${quote(name)} has a history already. Import under another name, or into a new file.`);
}

/** A refusal's message, as part of another. */
export function reasonOf(error: unknown): string {
  return withoutOutcome(messageOf(error));
}
