import { Argument, Option } from "commander";
import { HOSTS, hostNamed } from "../../coding/hooks/hosts/all.js";
import type { Host } from "../../coding/hooks/hosts/host.js";
import { INSTALLS } from "../../coding/hooks/installs.js";
import type { Verb, VerbInput } from "../verb.js";

const NAMES = HOSTS.map(({ name }) => name);
const JUDGE = "a command that says what each prompt corrects; it reads a question, and prints JSON";

export function installOption(): Option {
  const description = "which install runs it, if not the project's own (init writes this)";
  return new Option("--install <kind>", description).choices(INSTALLS);
}

async function setUp({ host: hostName, undo, judge, global, local }: VerbInput, verb: Verb): Promise<void> {
  const install = global ? "global" : local ? "local" : undefined;
  const host = hostNamed(hostName) as Host;
  const { init } = await import("../../coding/hooks/init/init.js");
  const { db, name } = verb.globals;
  const setup = await init(host, process.cwd(), { undo, install, db, name, judge });
  const files = setup.changed.join(" and ");
  verb.print(setup, () => {
    if (undo) return [files ? `Took reliance out of ${files}. The ledger was kept.` : "There was nothing to undo."];
    if (!files) return ["It is set up already."];
    return [
      `Set up the hooks and the MCP server in ${files}.`,
      install
        ? `There is nothing to commit.${global ? " Each git repository gets its own ledger when you first work in it." : ""}`
        : setup.isLocal
          ? "They name a path on this machine, so run this again on any other."
          : "They can be committed, with .reliance/.gitignore.",
      host.setup.nextStep,
      'Rules come from AGENTS.md and CLAUDE.md, from constraints in your prompts, and from lines that start with "rule:".',
    ];
  });
}

export function addHooks(program: Verb): void {
  const examples = ["init claude-code", "init claude-code --global", "init codex --undo"];
  program
    .verb("init", "set up a coding agent's hooks and MCP server for the project in this folder", ...examples)
    .addArgument(new Argument("<host>", "the coding agent").choices(NAMES))
    .addOption(new Option("--global", "for all your repositories, with nothing to commit").conflicts("local"))
    .option("--local", "for you alone in this project, with nothing to commit")
    .option("--undo", "take them out again, and keep the ledger")
    .option("--judge <command>", JUDGE)
    .runs(setUp);
  program
    .verb("hook", "answer the coding agent's event on standard input", "hook < event.json")
    .choice("--host <host>", "who is asking (default: told from the event)", NAMES)
    .addOption(installOption())
    .option("--judge <command>", JUDGE)
    .runs(async ({ host, judge, install }, { globals: { db, name, allowOrigin: origins } }) => {
      const { runHook } = await import("../../coding/hooks/run.js");
      process.exitCode = await runHook({ db, name, host, judge, install, origins });
    });
}
