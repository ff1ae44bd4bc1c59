import { Command, CommanderError, Option } from "commander";
import { AUTHORITIES } from "../model/authority.js";
import { RelianceError } from "../model/errors.js";
import { progress, warn, watchOutput } from "./output.js";
import { wholeNumber } from "./verb.js";

/** Each adds its verbs. They all load on every run, so heavy code belongs behind an `import()` in the action. */
const VERBS: readonly ((program: Command) => void)[] = [];

export function createProgram(): Command {
  const program = new Command("reliance")
    .description(
      "Keeps track of which work rests on what, so that a correction reopens all and only the affected work.",
    )
    .option(
      "--db <location>",
      "a SQLite file or a postgres:// URL (else RELIANCE_DB, else the nearest .reliance/ledger.db)",
    )
    .addOption(new Option("--name <ledger>", "one of many ledgers in the database").env("RELIANCE_NAME"))
    .addOption(new Option("--as <authority>", "who is writing (default: user)").choices(AUTHORITIES).env("RELIANCE_AS"))
    .option("--seen <seq>", "pin bare ids to the versions of this position", wholeNumber)
    .option("--allow-origin <origin>", "let http probes ask this origin (repeatable)", (origin, all: string[] = []) => [
      ...all,
      origin,
    ])
    .option("--json", "print what the library returns")
    .option("--all", "do not cut long lists short")
    .exitOverride();
  for (const add of VERBS) add(program);
  return program;
}

/** Runs one verb. The exit code is 1 for a refusal, and 2 for a wrong verb or flag. */
export async function main(args: readonly string[]): Promise<number> {
  watchOutput();
  try {
    await createProgram().parseAsync(args, { from: "user" });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (!(error instanceof RelianceError)) throw error;
    progress();
    warn(`${error.code}: ${error.message}`);
    return 1;
  }
}
