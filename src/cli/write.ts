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
  /** A command to type next. */
  readonly next?: (result: Result) => string;
  /** What to show before the lists. */
  readonly adds?: (ledger: Ledger, result: Result, most: number) => string[];
  /** What to add if nothing changed. */
  readonly idle?: (ledger: Ledger) => string[];
  /** List what the commands named, because the first line does not. */
  readonly lists?: boolean;
}

/** That an effect is uncertain while it runs, and restored once it is done, is no news to whoever just said so. */
function beyondEffects(ledger: Ledger, repair: Repair): Repair {
  const isNews = (id: string): boolean => ledger.get(id)?.kind !== "effect";
  return { ...repair, uncertain: repair.uncertain.filter(isNews), restored: repair.restored.filter(isNews) };
}

/** Opens the ledger, makes one write, and prints what came of it. */
export function write<Result extends Repair>(
  command: Command,
  work: (ledger: Ledger) => Promise<Result>,
  { create, says, next, adds, idle, lists }: Writing<Result>,
): Promise<void> {
  const report = async (ledger: Ledger): Promise<void> => {
    const before = ledger.seq;
    const result = await work(ledger);
    print(command, result, (most) => {
      if (result.seq === before)
        return [`Nothing changed. ${paint("dim", `(seq ${before})`)}`, ...(idle?.(ledger) ?? [])];
      const heading = `${says(result, ledger)}. ${paint("dim", `(seq ${result.seq})`)}`;
      const body = lists ? showRepair(ledger, result, most) : consequences(ledger, beyondEffects(ledger, result), most);
      return [heading, ...(next ? [next(result)] : []), ...(adds?.(ledger, result, most) ?? []), ...body];
    });
  };
  return withLedger(command, report, { create });
}
