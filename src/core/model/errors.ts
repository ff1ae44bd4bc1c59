import { maskCredentials } from "../platform/credentials.js";

/** Why a call was refused. Codes are stable; messages are for people and may change. */
export type ErrorCode =
  | "invalid"
  | "unknown-item"
  | "exists"
  | "authority"
  | "conflict"
  | "unsupported"
  | "in-doubt"
  | "budget"
  | "overflow"
  | "lease"
  | "incomplete"
  | "limit"
  | "storage";

/** What a message says after its problem, and the error that led to it. */
export interface ErrorParts extends ErrorOptions {
  readonly advice?: string;
  readonly outcome?: string;
}

/**
 * The one error that this library throws. A refused write leaves history and view untouched.
 * Its `message` is `problem`, `advice` and `outcome`, in that order.
 */
export class RelianceError extends Error {
  override readonly name = "RelianceError";
  readonly code: ErrorCode;
  /** What went wrong. */
  readonly problem: string;
  /** What a program or its author can do about it. */
  readonly advice?: string;
  /** What became of the call, such as "Nothing was written." */
  readonly outcome?: string;
  /** The 0-based position of the command at fault in its transaction, where one command is. */
  command?: number;
  /** The id of the proposal, when an effect was not run for want of approval. */
  declare proposal?: string;
  /** What an effect returned, when it happened and that could not be stored. */
  declare result?: unknown;

  constructor(code: ErrorCode, problem: string, options: ErrorParts = {}) {
    // A message may quote anything, and goes into logs and prompts.
    const parts = [problem, options.advice, options.outcome].map((part) => part && maskCredentials(part));
    super(parts.filter(Boolean).join(" "), options);
    this.code = code;
    [this.problem = "", this.advice, this.outcome] = parts;
  }
}

/** Throw this from an effect's `run` when you are sure that nothing happened outside. */
export class NotPerformed extends Error {
  override readonly name = "NotPerformed";
}

export const NOTHING_WRITTEN = "Nothing was written.";

export const wroteNothing = (error: unknown): error is RelianceError =>
  error instanceof RelianceError && error.outcome === NOTHING_WRITTEN;

export function refuse(code: ErrorCode, problem: string, advice?: string): never {
  throw new RelianceError(code, problem, { advice, outcome: NOTHING_WRITTEN });
}

/** Throws an error again as a read's, since nobody wonders whether a read wrote anything. */
export function refuseRead(error: unknown): never {
  if (!wroteNothing(error)) throw error;
  const { code, problem, advice, cause } = error;
  throw new RelianceError(code, problem, { advice, ...("cause" in error && { cause }) });
}

/** Runs a read that shares its checks with the writes. */
export function asRead<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    return refuseRead(error);
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is RelianceError {
  return error instanceof RelianceError && error.code === code;
}

/** Runs `visit` on each command, and notes on a refusal which one it was. */
export function eachCommand<T>(commands: readonly T[], visit: (command: T, position: number) => void): void {
  for (let position = 0; position < commands.length; position++) {
    forCommand(position, () => visit(commands[position], position));
  }
}

/** Runs a check, and notes on a refusal which command it was for. */
export function forCommand(position: number | undefined, check: () => void): void {
  try {
    check();
  } catch (error) {
    if (error instanceof RelianceError) error.command = position;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
