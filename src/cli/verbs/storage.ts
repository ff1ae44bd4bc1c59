import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { outranks } from "../../core/model/authority.js";
import { RelianceError, refuse } from "../../core/model/errors.js";
import { subjectOf } from "../../core/model/events.js";
import { defined } from "../../core/model/json.js";
import { firstFew, literal } from "../../core/model/wording.js";
import { progress, safe } from "../../core/platform/terminal.js";
import { importLedger, type Ledger, ledgers, type Salvage, salvageLedger } from "../../index.js";
import { CHUNK, savePrivately } from "../output.js";
import { count, figure, paint, section, shortList, showId } from "../show/text.js";
import { exitingUnless, type Verb, type VerbInput } from "../verb.js";

export function requireUser({ globals: { as = "user" } }: Verb, doing: string): void {
  if (outranks("user", as)) refuse("authority", `${doing} takes user authority, and this is ${as}.`);
}

/** With `--name` forgotten, a backup would hold nothing and a check would pass, and nobody would know. */
async function checkChosen(ledger: Ledger, { globals, location }: Verb): Promise<void> {
  if (globals.name !== undefined || ledger.seq > 0) return;
  const others = (await ledgers(location)).flatMap(({ seq, name }) => (seq > 0 && name !== "default" ? name : []));
  const advice = `Pick one with --name: this database has ${firstFew(others)}.`;
  if (others.length > 0) throw new RelianceError("storage", "The default ledger is empty.", { advice });
}

/** One write for each line would take most of the time. */
async function* inChunks(lines: AsyncIterable<string>): AsyncGenerator<string> {
  let chunk = "";
  for await (const line of lines) {
    chunk += line;
    if (chunk.length < CHUNK) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

async function exportTo(ledger: Ledger, file: string, verb: Verb): Promise<void> {
  await checkChosen(ledger, verb);
  if (file === "-") {
    return pipeline(inChunks(ledger.export()), process.stdout, { end: false }).catch((error) => {
      // Trouble with standard output is reported where it is watched.
      if (error instanceof RelianceError) throw error;
    });
  }
  // A slip of the hand must not replace the ledger with its export.
  await savePrivately(file, inChunks(ledger.export()));
  const { identity, seq } = ledger;
  verb.print({ identity, seq }, () => [`Exported ${count(seq, "transaction")} to ${literal(file)}.`]);
}

async function importFrom({ file }: VerbInput, verb: Verb): Promise<void> {
  progress("Importing…");
  const lines = file === "-" ? process.stdin : createReadStream(file);
  const ledger = await importLedger(verb.location, lines, defined({ name: verb.globals.name }));
  await ledger.close();
  progress();
  const { identity, seq } = ledger;
  verb.print({ identity, seq }, () => [`Imported ${count(seq, "transaction")} of the ledger ${identity}.`]);
}

async function verify(ledger: Ledger, _: VerbInput, verb: Verb) {
  await checkChosen(ledger, verb);
  progress("Replaying history…");
  const found = await ledger.verify().finally(progress);
  return exitingUnless(found.ok, found);
}

function showVerified(_: Ledger, { ok, seq, items, snapshot, problems }: Awaited<ReturnType<typeof verify>>): string[] {
  if (!ok) return problems.map((problem) => paint("red", safe(problem)));
  const checked = snapshot === undefined ? "The engine agrees" : `The snapshot at seq ${snapshot} and the engine agree`;
  return [`${paint("green", "Sound.")} Replayed ${count(seq, "transaction")} and ${count(items, "item")}. ${checked}.`];
}

async function list(_: VerbInput, verb: Verb): Promise<void> {
  const found = await ledgers(verb.location);
  const lines = shortList(found, ({ name, seq, identity }) => [
    showId(name),
    `seq ${figure(seq)}`,
    paint("dim", safe(identity)),
  ]);
  verb.print(found, () => (found.length > 0 ? lines : ["There are no ledgers here."]));
}

function showOmission({ seq, upTo, cause, reason, transaction }: Salvage["leftOut"][number]): string {
  const place = seq === upTo ? `seq ${figure(seq)}` : `seq ${figure(seq)} to ${figure(upTo)}`;
  if (!transaction) return `${place}: ${cause}, so nothing is known of what was done there`;
  const subjects = firstFew([...new Set(transaction.events.map(subjectOf))]);
  return safe(`${place}, by ${transaction.actor.name} at ${transaction.time}, about ${subjects}: ${reason}`);
}

async function salvage({ to, toName }: VerbInput, verb: Verb): Promise<void> {
  const isCopied = to !== undefined || toName !== undefined;
  if (isCopied) requireUser(verb, "Salvaging a ledger");
  progress("Replaying history…");
  const found = await salvageLedger(verb.location, defined({ name: verb.globals.name, to, toName })).finally(progress);
  const { seq, kept, leftOut, disputed, groundless } = found;
  const risk = paint(
    "yellow",
    "An effect that is only in a missing or unreadable part would run again. Record it first.",
  );
  verb.print(found, () => [
    `${isCopied ? "Kept" : "Would keep"} ${figure(kept)} of ${count(seq, "transaction")}.`,
    ...section("Left out", leftOut, showOmission),
    ...section("Disputed until confirmed", disputed, showId),
    ...section("Effects kept without their grounds", groundless, showId),
    ...(leftOut.some(({ transaction }) => !transaction) ? [risk] : []),
    ...(isCopied || leftOut.length === 0 ? [] : ["Nothing was written. Name a new ledger with --to or --to-name."]),
  ]);
}

export function addStorage(program: Verb): void {
  program
    .verb(
      "export [file]",
      "write the whole history as JSON Lines, to standard output or a new file",
      "export all.jsonl",
    )
    .runs(({ file = "-" }, verb) => verb.withLedger((ledger) => exportTo(ledger, file, verb)));
  program
    .verb(
      "import <file>",
      "fill a new or empty ledger from an export (- is standard input)",
      "import all.jsonl --db new.db",
    )
    .runs(importFrom);
  program
    .verb("verify", "replay the history, and check the snapshot and the engine against it", "verify")
    .works(verify, showVerified);
  program.verb("ledgers", "list the ledgers in the database", "ledgers --db postgres://localhost/agents").runs(list);
  program
    .verb(
      "salvage",
      "copy what is sound of a damaged history, and say what is left out",
      "salvage",
      "salvage --to new.db",
    )
    .option("--to <location>", "the new ledger's file or URL (default: the same database)")
    .option("--to-name <name>", "the new ledger's name (default: the same name)")
    .runs(salvage);
}
