import type { Command, Ledger, Repair } from "../index.js";
import { type ExtractOptions, extract } from "./extract.js";
import type { Extraction } from "./recorder.js";
import type { Transcript } from "./transcript.js";

/** What was extracted from a run, and what recording it did. */
export interface Ingestion extends Extraction {
  readonly repair: Repair;
}

/**
 * Records and proposals do nothing the second time, but `settle` would undo what a person has said since. So an
 * outcome counts once, when its result is first seen, and then a failure still gives way to a person's word.
 */
function isNews(ledger: Ledger, command: Command, position: number, commands: readonly Command[]): boolean {
  if (command.op !== "settle") return true;
  const phase = ledger.get(command.id)?.phase;
  const result = commands[position + 1] as { id: string };
  return phase !== undefined && !ledger.get(result.id) && (phase === "in-doubt" || command.phase === "done");
}

/** Records a run as one transaction. Doing it again adds only what is new, and keeps the corrections made since. */
export async function ingest(ledger: Ledger, transcript: Transcript, options?: ExtractOptions): Promise<Ingestion> {
  const extraction = await extract(transcript, options);
  await ledger.sync();
  const news = extraction.commands.filter((command, at, all) => isNews(ledger, command, at, all));
  return { ...extraction, repair: await ledger.apply(news) };
}
