import type { Command } from "commander";
import { warn } from "../../core/platform/terminal.js";
import { showNotes } from "../show/ingestion.js";
import { count, section } from "../show/text.js";
import { itemRows, standing } from "../show/wording.js";
import { print, verb, withLedger } from "../verb.js";

export function addTriage(program: Command): void {
  verb(program, "triage", "have a model read what is unread, and look at the review list", [
    'reliance triage --judge "claude -p"',
  ])
    .requiredOption("--judge <command>", "a model: it reads a prompt, and prints JSON")
    .action((flags: { judge: string }, command: Command) =>
      withLedger(command, async (ledger) => {
        const [{ triage }, { commandJudge }] = await Promise.all([
          import("../../agent/index.js"),
          import("../../agent/judge/command.js"),
        ]);
        const found = await triage(ledger, { judge: commandJudge(flags.judge) });
        const rows = (ids: readonly string[]): string[] => itemRows(ledger, ids, standing);
        showNotes(found).forEach(warn);
        print(command, found, (most) => [
          `The judge found ${count(found.affected.length, "item")} affected, and cleared ${found.cleared.length}.`,
          ...section("Affected", found.affected, rows, most),
          ...section("Still listed or unread", found.left, rows, most),
        ]);
        if (found.left.length > 0) process.exitCode = 1;
      }),
    );
}
