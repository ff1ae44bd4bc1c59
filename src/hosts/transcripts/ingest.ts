import type { Command, Ledger, Repair } from "../../index.js";
import type { Extraction } from "../../session/extraction.js";
import { isDerived } from "../../session/ids.js";
import { isHosted } from "../../session/names.js";
import type { Transcript } from "../../session/transcript.js";
import { twinsOf } from "../../session/twins.js";
import { checkTranscript, type ExtractOptions, extractBeside } from "./extract.js";
import { asRecorded } from "./read/earlier/recorded.js";

/** What was extracted from a run, and what recording it did. */
export interface Ingestion extends Extraction {
  readonly repair: Repair;
}

/**
 * A step that is on record stays as it is. An outcome counts once, when the result that follows it is first seen, or
 * it would undo what a person has said since. Even then, a failure gives way to a person's word.
 */
function isNews(ledger: Ledger, command: Command, next: Command | undefined): boolean {
  const isKnown = (step: Command | undefined): boolean =>
    step?.op === "record" &&
    step.id !== undefined &&
    (isDerived(step.id) || isHosted(step.id)) &&
    ledger.get(step.id) !== undefined;
  if (command.op !== "settle") return !isKnown(command);
  const phase = ledger.get(command.id)?.phase;
  return (
    phase !== undefined && !isKnown(next) && (phase === "in-doubt" || (phase !== "done" && command.phase === "done"))
  );
}

/** Records a run as one transaction. Doing it again adds only what is new, and keeps the corrections made since. */
export async function ingest(ledger: Ledger, given: Transcript, options?: ExtractOptions): Promise<Ingestion> {
  checkTranscript(given);
  await ledger.sync();
  const transcript = asRecorded(given, (id) => ledger.get(id) !== undefined);
  const { twins, ties } = twinsOf(ledger, transcript);
  const extraction = await extractBeside(transcript, options, twins);
  await ledger.sync();
  const news = extraction.commands.filter((command, at, all) => isNews(ledger, command, all[at + 1]));
  // The person only passes the run on, so its calls must not go down as theirs.
  const { name, authority } = ledger.actor;
  const scribe = ledger.as({ name: name === authority ? "ingest" : `ingest for ${name}`, authority });
  return { ...extraction, repair: await scribe.apply([...news, ...ties]) };
}
