import { messageOf, RelianceError, refuse } from "../model/errors.js";
import { FORMAT } from "../model/events.js";
import { digest } from "../model/json.js";
import { quote } from "../model/wording.js";

export function damaged(seq: number, how: string, cause?: unknown): RelianceError {
  const advice = "Restore the ledger from a backup or an export, or run `reliance salvage`.";
  return new RelianceError("storage", `The history is damaged at seq ${seq}: ${how}`, { advice, cause });
}

export function checkFormat(format: number, subject: string): void {
  if (format <= FORMAT) return;
  const problem = `${subject} is in the newer format ${format}, and this release reads up to format ${FORMAT}.`;
  throw new RelianceError("storage", problem, { advice: "Upgrade reliance-graph." });
}

export const closed = (): RelianceError => new RelianceError("storage", "The ledger is closed.");

/** The store was cut off, and may come back. A commit that was under way may or may not have happened. */
export class Interrupted extends RelianceError {
  /** How long it had been gone when that was noticed. */
  readonly silentMs: number;

  constructor(problem: string, options?: ErrorOptions & { silentMs?: number }) {
    super("storage", problem, options);
    this.silentMs = options?.silentMs ?? 0;
  }
}

/**
 * The store is not the one that was opened. A handle that went on would run effects on grounds that history does not
 * have, and leave a gap in it. Trying again does not help.
 */
export class Replaced extends RelianceError {}

export function rewound(seq: number): Replaced {
  const problem = `The ledger no longer has the transaction that was read at seq ${seq}. It was restored or failed over while it was open here.`;
  return new Replaced("storage", problem, { advice: "Open it again." });
}

export function deleted(what = "The ledger was deleted, or another took its place,"): Replaced {
  const advice = "Open it again with { create: false }: a new ledger of that name would know none of its effects.";
  return new Replaced("storage", `${what} while it was open here.`, { advice });
}

/**
 * A deleted ledger leaves a row under this name, with no identity, so that a late job does not make it anew and pay
 * again. No ledger's name is a list, and this one tells nothing of the name that it stands for.
 */
export const tombstoneOf = (name: string): [string] => [digest(["deleted", name])];

export function refuseDeleted(name: string): never {
  const problem = `The ledger ${quote(name)} was deleted, and a new one would know none of its effects.`;
  const advice = "To start it anew all the same, open it with { create: true }, or give the command --create.";
  throw new RelianceError("storage", problem, { advice });
}

export function refuseOccupied(name: string): never {
  const advice = "Import under another name, or into a new file.";
  refuse("exists", `The ledger ${quote(name)} has a history already.`, advice);
}

/** What went wrong, as part of another message. */
export const problemOf = (error: unknown): string =>
  error instanceof RelianceError ? error.problem : messageOf(error);
