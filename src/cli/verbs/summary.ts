import type { Command } from "commander";
import { folderAt } from "../../coding/folder.js";
import { locate } from "../../core/platform/place.js";
import { reading } from "../read.js";
import { globalsOf, printText, verb } from "../verb.js";

export function addSummary(program: Command): void {
  const summary = verb(
    program,
    "summary",
    "print Markdown for a pull request: rules, decisions, files to check, doubts",
    ["reliance summary --since main"],
  ).option("--since <ref>", "a git ref; start where this branch left it (default: the beginning)");
  summary.action(({ since }: { since?: string }) =>
    reading(summary, async (ledger) => {
      const [{ summaryOf }, { markdownOf }] = await Promise.all([
        import("../../coding/project/summary.js"),
        import("../show/summary.js"),
      ]);
      const found = await summaryOf(ledger, folderAt(locate(globalsOf(summary).db)), since);
      printText(summary, found, markdownOf(found));
    }),
  );
}
