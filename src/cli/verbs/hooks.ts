import { Argument, type Command, Option } from "commander";
import { HOSTS, type Host } from "../../hosts/hooks/hosts.js";
import { globalsOf, print, verb } from "../verb.js";

const NEXT_STEP: Readonly<Record<Host, string>> = {
  "claude-code": 'Start Claude Code here, and approve the "reliance" server when it asks.',
  codex: "Start Codex here, trust the project, and review the hooks: it runs none before that.",
};

export function addHooks(program: Command): void {
  verb(program, "init", "set up a coding agent's hooks and MCP server for the project in this folder", [
    "reliance init claude-code",
    "reliance init codex --undo",
  ])
    .addArgument(new Argument("<host>", "the coding agent").choices(HOSTS))
    .option("--undo", "take them out again, and keep the ledger")
    .action(async (host: Host, { undo }: { undo?: boolean }, command: Command) => {
      const { init } = await import("../../hosts/hooks/init/init.js");
      const { db, name } = globalsOf(command);
      const setup = await init(host, process.cwd(), { undo, db, name });
      const files = setup.changed.join(" and ");
      print(command, setup, () => {
        if (undo) return [files ? `Took reliance out of ${files}. The ledger was kept.` : "There was nothing to undo."];
        if (!files) return ["It is set up already."];
        return [
          `Set up the hooks and the MCP server in ${files}.`,
          ...(setup.isLocal ? ["They name a path on this machine, so run this again on any other."] : []),
          NEXT_STEP[host],
          'A line of a prompt that starts with "rule:" becomes a standing rule.',
        ];
      });
    });

  verb(program, "hook", "answer the coding agent's event on standard input", [
    `echo '{"hook_event_name":"SessionStart"}' | reliance hook`,
  ])
    .addOption(new Option("--host <host>", "who is asking (default: told from the event)").choices(HOSTS))
    .action(async ({ host }: { host?: Host }, command: Command) => {
      const { runHook } = await import("../../hosts/hooks/run.js");
      const { db, name, allowOrigin: origins } = globalsOf(command);
      process.exitCode = await runHook({ db, name, host, origins });
    });
}
