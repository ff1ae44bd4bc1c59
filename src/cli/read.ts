import type { Command } from "commander";
import { refuseRead } from "../core/model/errors.js";
import type { Ledger, LedgerView } from "../index.js";
import { withLedger } from "./verb.js";

/** Opens the ledger for a verb that only reads, whose refusals need not say that nothing was written. */
export function reading(command: Command, read: (ledger: Ledger) => void | Promise<void>): Promise<void> {
  return withLedger(command, read).catch(refuseRead);
}

/** Opens the ledger as it is now, or as it was at `--at`. */
export function withView(command: Command, read: (view: LedgerView) => void | Promise<void>): Promise<void> {
  const { at } = command.opts<{ at?: number }>();
  return reading(command, async (ledger) => read(at === undefined ? ledger : await ledger.at(at)));
}

/** A list that is a verb's whole answer is cut short for a terminal only, so that `| grep` misses nothing. */
export function screenful(most: number): number {
  return process.stdout.isTTY ? 2 * most : Number.POSITIVE_INFINITY;
}
