import { type Command, Option } from "commander";
import { literal } from "../../core/model/wording.js";
import { readText } from "../../core/platform/input.js";
import { progress, warn } from "../../core/platform/terminal.js";
import { FORMATS, type Format, type Transcript } from "../../hosts/transcripts/transcript.js";
import { writeLines } from "../output.js";
import { showCompactions, showIngestion, showNotes, showSkipped } from "../show/ingestion.js";
import { globalsOf, print, verb, withLedger } from "../verb.js";

async function ingestAll(
  files: readonly string[],
  flags: { format?: Format; dryRun?: boolean; judge?: string },
  command: Command,
): Promise<void> {
  const { extract, ingest, parseTranscript, readTranscript } = await import("../../hosts/transcripts/index.js");
  const { format, dryRun } = flags;
  const { commandJudge } = await import("../../agent/judge/command.js");
  const options = flags.judge === undefined ? {} : { judge: commandJudge(flags.judge) };
  // All are read first, so that one wrong file leaves the ledger as it was.
  const runs: [string, Transcript][] = [];
  for (const file of files) {
    progress(`Reading ${file}…`);
    // A transcript that is still being written may end in half a character.
    const read =
      file === "-"
        ? parseTranscript(await readText(file, { fatal: false }), { format })
        : readTranscript(file, { format });
    runs.push([file, await read]);
  }
  progress();

  if (dryRun) {
    for (const [, transcript] of runs) {
      const extraction = await extract(transcript, options);
      showNotes(extraction).forEach(warn);
      writeLines(extraction.commands.map(literal));
      for (const note of [...showSkipped(transcript), ...showCompactions(extraction, Number.POSITIVE_INFINITY)])
        if (note) warn(note);
    }
    return;
  }
  await withLedger(
    command,
    async (ledger) => {
      for (const [at, [file, transcript]] of runs.entries()) {
        progress(`Ingesting ${file}…`);
        const before = ledger.seq;
        const ingestion = await ingest(ledger, transcript, options);
        progress();
        showNotes(ingestion).forEach(warn);
        print(command, ingestion, (most) => showIngestion(ledger, file, transcript, ingestion, before, most));
        if (globalsOf(command).json) showSkipped(transcript).forEach(warn);
        else if (at < runs.length - 1) process.stdout.write("\n");
      }
    },
    { create: true },
  );
}

export function addIngest(program: Command): void {
  verb(program, "ingest <files...>", "record an agent's transcript, and infer what each step relied on", [
    "reliance ingest ~/.claude/projects/app/7c1e.jsonl",
    "reliance ingest --dry-run run.json > commands.jsonl",
  ])
    .addOption(new Option("--format <format>", "the format, which is otherwise recognised").choices(FORMATS))
    .option(
      "--judge <command>",
      "a model that finds rules, changes and the work that they touch: it reads a prompt, and prints JSON",
    )
    .option("--dry-run", "print the commands as JSON Lines for apply, and open no ledger")
    .action(ingestAll);
}
