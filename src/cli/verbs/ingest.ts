// The verbs that have what was said read: a whole transcript, or what a ledger lists as unread or to review.
import { literal } from "../../core/model/wording.js";
import { readText } from "../../core/platform/input.js";
import { progress, warn } from "../../core/platform/terminal.js";
import { FORMATS, type Transcript } from "../../hosts/transcripts/transcript.js";
import type { Ledger } from "../../index.js";
import { writeLines } from "../output.js";
import { showCompactions, showIngestion, showNotes, showSkipped } from "../show/ingestion.js";
import { count, whichApply } from "../show/text.js";
import { itemSection, standing } from "../show/wording.js";
import { exitingUnless, type Verb, type VerbInput } from "../verb.js";

const judgeOf = async (command: string) => (await import("../../agent/judge/command.js")).commandJudge(command);

async function ingestAll({ files, format, dryRun, judge }: VerbInput, verb: Verb): Promise<void> {
  const { extract, ingest, parseTranscript, readTranscript } = await import("../../hosts/transcripts/index.js");
  const options = judge === undefined ? {} : { judge: await judgeOf(judge) };
  // All are read first, so that one wrong file leaves the ledger as it was.
  const runs: Transcript[] = [];
  for (const file of files) {
    progress(`Reading ${file}…`);
    // A transcript that is still being written may end in half a character.
    if (file === "-") runs.push(await parseTranscript(await readText(file, { fatal: false }), { format }));
    else runs.push(await readTranscript(file, { format }));
  }
  progress();

  async function record(ledger: Ledger): Promise<void> {
    for (const [at, transcript] of runs.entries()) {
      progress(`Ingesting ${files[at]}…`);
      const before = ledger.seq;
      const ingestion = await ingest(ledger, transcript, options).finally(progress);
      showNotes(ingestion).forEach(warn);
      verb.print(ingestion, () => showIngestion(ledger, files[at], transcript, ingestion, before));
      if (verb.globals.json) showSkipped(transcript, Infinity).forEach(warn);
      else if (at < runs.length - 1) process.stdout.write("\n");
    }
  }
  if (!dryRun) return verb.withLedger(record, { create: true });
  for (const transcript of runs) {
    const extraction = await extract(transcript, options);
    writeLines(extraction.commands.map(literal));
    whichApply(
      ...showNotes(extraction),
      ...showSkipped(transcript, Infinity),
      ...showCompactions(extraction, Infinity),
    ).forEach(warn);
  }
}

async function triageAll(ledger: Ledger, { judge }: VerbInput) {
  const { triage } = await import("../../agent/index.js");
  const found = await triage(ledger, { judge: await judgeOf(judge) });
  showNotes(found).forEach(warn);
  return exitingUnless(found.left.length === 0, found);
}

export function addIngest(program: Verb): void {
  const examples = ["ingest ~/.claude/projects/app/7c1e.jsonl", "ingest --dry-run run.json > commands.jsonl"];
  program
    .verb("ingest <files...>", "record an agent's transcript, and infer what each step relied on", ...examples)
    .choice("--format <format>", "the format, which is otherwise recognised", FORMATS)
    .option(
      "--judge <command>",
      "a model that finds rules, changes and what they touch: it reads a prompt, prints JSON",
    )
    .option("--dry-run", "print the commands as JSON Lines for apply, and open no ledger")
    .runs(ingestAll);
  program
    .verb("triage", "have a model read what is unread, and look at the review list", 'triage --judge "claude -p"')
    .requiredOption("--judge <command>", "a model: it reads a prompt, and prints JSON")
    .works(triageAll, (ledger, { affected, cleared, left }) => [
      `The judge found ${count(affected.length, "item")} affected, and cleared ${cleared.length}.`,
      ...itemSection(ledger, "Affected", affected, standing),
      ...itemSection(ledger, "Still listed or unread", left, standing),
    ]);
}
