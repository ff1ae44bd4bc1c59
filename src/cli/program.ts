import { readFileSync } from "node:fs";
import { CommanderError, Option } from "commander";
import { AUTHORITIES } from "../core/model/authority.js";
import { RelianceError } from "../core/model/errors.js";
import { packaged } from "../core/platform/place.js";
import { progress, safe, warn, watchOutput } from "../core/platform/terminal.js";
import { listWhole } from "./show/text.js";
import { repeated, wholeNumber } from "./values.js";
import { Verb } from "./verb.js";
import { addBoundary } from "./verbs/boundary.js";
import { addDemo } from "./verbs/demo.js";
import { addEdits } from "./verbs/edits.js";
import { addEval } from "./verbs/eval.js";
import { addHooks } from "./verbs/hooks.js";
import { addIngest } from "./verbs/ingest.js";
import { addReads } from "./verbs/reads.js";
import { addRemoval } from "./verbs/removal.js";
import { addRewind } from "./verbs/rewind.js";
import { addRules } from "./verbs/rules.js";
import { addRun } from "./verbs/run.js";
import { addServers } from "./verbs/servers.js";
import { addStorage } from "./verbs/storage.js";
import { addWork } from "./verbs/work.js";

const EXAMPLES = `
Examples:
  reliance demo
  reliance record region --kind instruction --text "Ship to EU customers only."
  reliance record rollout --kind decision --text "Frankfurt first." --relies-on region
  reliance revise region --text "US customers are in scope too."
  reliance why rollout

"reliance VERB --help" has each verb's flags. The exit code is 1 for a refusal, and 2 for a wrong verb or flag.`;

/** By heading in the help. They all load on every run, so heavy code belongs behind an `import()` in the verb. */
const VERBS = {
  "Record and correct:": [addEdits, addRewind, addIngest],
  "Read:": [addReads, addRules],
  "Do work:": [addRun, addWork],
  "Cross a boundary:": [addBoundary],
  "Keep ledgers:": [addStorage, addRemoval],
  "More:": [addServers, addDemo, addHooks, addEval],
};

/** The verbs that most people need. `--help` leads with them. */
const MOST_USED = ["demo", "init", "status", "why", "record", "revise", "reaffirm", "approve", "rules", "ui"];

export function createProgram(): Verb {
  const program = new Verb("reliance")
    .description("Keeps track of which work rests on what, so that a correction reopens all and only what it affects.")
    .option(
      "--db <location>",
      "a SQLite file or postgres:// URL (else RELIANCE_DB, or the nearest .reliance/ledger.db)",
    )
    .addOption(new Option("--name <ledger>", "one of many ledgers in the database").env("RELIANCE_NAME"))
    .addOption(new Option("--as <authority>", "who is writing (default: user)").choices(AUTHORITIES).env("RELIANCE_AS"))
    .option("--create", "make the ledger if it is not there, even if it was deleted")
    .option("--seen <seq>", "pin bare ids to the versions of this position", wholeNumber)
    .option("--allow-origin <origin>", "let http probes ask this origin (repeatable)", repeated(String))
    .option("--json", "print what the library returns")
    .option("--all", "do not cut long lists short")
    .on("option:all", listWhole)
    .version(JSON.parse(readFileSync(packaged("package.json"), "utf8")).version, "--version", "print the version")
    .addHelpText("after", EXAMPLES)
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (verb) => `${verb.name()} ${verb.usage().replace(/(\(.*\) )?\[options\] ?/, "")}`,
    })
    .configureOutput({ outputError: (message, write) => write(message.split("\n").map(safe).join("\n")) })
    .showHelpAfterError('"reliance --help" lists the verbs.')
    .exitOverride();
  for (const [heading, adders] of Object.entries(VERBS)) for (const add of adders) add(program.commandsGroup(heading));
  const verbs = program.commands as Verb[];
  for (const name of MOST_USED.toReversed()) {
    const at = verbs.findIndex((verb) => verb.name() === name);
    verbs.unshift(verbs.splice(at, 1)[0].helpGroup("Start here:"));
  }
  return program.helpCommand("help [verb]", "show the flags of a verb, with examples");
}

/** Runs one verb. The exit code is 1 for a refusal, and 2 for a wrong verb or flag. */
export async function main(args: readonly string[]): Promise<number> {
  watchOutput();
  const program = createProgram();
  try {
    await program.parseAsync(args, { from: "user" });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) {
      // Help and the version are thrown too.
      if (error.exitCode === 0) return 0;
      // A coding agent takes 2 from a hook as an order to block, so there a wrong flag gets 1.
      return args[0] === "hook" || program.args[0] === "hook" ? 1 : 2;
    }
    if (!(error instanceof RelianceError)) throw error;
    progress();
    warn(`${error.code}: ${error.message}`);
    return 1;
  }
}
