import type { Command } from "commander";
import type { Ledger, Repair } from "../index.js";
import { consequences, showRepair } from "./show/repair.js";
import { paint } from "./show/text.js";
import { print, withLedger } from "./verb.js";

interface Writing<Result> {
  /** The verb can fill an empty ledger. */
  readonly create?: boolean;
  /** The first line, without its full stop. */
  readonly says: (result: Result, ledger: Ledger) => string;
  /** List what the commands named, because the first line does not. */
  readonly lists?: boolean;
}

/** Opens the ledger, makes one write, and prints what came of it. */
export function write<Result extends Repair>(
  command: Command,
  work: (ledger: Ledger) => Promise<Result>,
  { create, says, lists }: Writing<Result>,
): Promise<void> {
  const report = async (ledger: Ledger): Promise<void> => {
    const before = ledger.seq;
    const result = await work(ledger);
    print(command, result, (most) => {
      if (result.seq === before) return [`Nothing changed. ${paint("dim", `(seq ${before})`)}`];
      const heading = `${says(result, ledger)}. ${paint("dim", `(seq ${result.seq})`)}`;
      return [heading, ...(lists ? showRepair : consequences)(ledger, result, most)];
    });
  };
  return withLedger(command, report, { create });
}
