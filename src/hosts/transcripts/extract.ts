import * as z from "zod";
import type { IsEffect } from "../../agent/calls/action.js";
import { type Extraction, extractionOf, type Finding, judgedMark } from "../../agent/extraction.js";
import { type Extractor, withExtractor } from "../../agent/extractor.js";
import { Hearing, type Judge } from "../../agent/judge/judge.js";
import type { Transcript } from "../../agent/transcript.js";
import type { Twin } from "../../agent/twins.js";
import { refuse } from "../../core/model/errors.js";
import { callable } from "../../core/model/fields.js";
import { parse } from "../../core/model/parse.js";
import type { Ledger } from "../../index.js";

/** Ways to improve on the rules. */
export interface ExtractOptions {
  /** Adds to the commands that the rules found, or replaces some. */
  readonly extractor?: Extractor;
  /** Says whether a call changes the world. `undefined` leaves it to the rules. */
  readonly isEffect?: IsEffect;
  /** A model that is asked, once for each message of the user's, what it corrects and which of its sentences are rules. */
  readonly judge?: Judge;
}

const extractOptions = z.strictObject({
  extractor: callable<Extractor>().optional(),
  isEffect: callable<IsEffect>().optional(),
  judge: callable<Judge>().optional(),
});

export function checkTranscript(transcript: Transcript): void {
  if (Array.isArray(transcript?.steps)) return;
  refuse("invalid", "A transcript comes from `await readTranscript(path)` or `parseTranscript(text)`.");
}

export async function extractBeside(
  transcript: Transcript,
  options: ExtractOptions = {},
  { ledger, twins }: { ledger?: Ledger; twins?: ReadonlyMap<string, Twin> } = {},
): Promise<{ extraction: Extraction; findings: readonly Finding[] }> {
  const { extractor, isEffect, judge } = parse(extractOptions, options, "the options");
  const hearing = new Hearing(judge, ledger);
  // What a judge once said of a message still counts when the transcript is ingested without one.
  const hearingFor = (id: string) => (judge || ledger?.bookmark(judgedMark(id)) ? hearing : undefined);
  const { commands: found, compactions, findings } = await extractionOf(transcript, { isEffect, twins, hearingFor });
  const commands = extractor ? await withExtractor(transcript, found, extractor) : found;
  const { notes } = hearing;
  return { extraction: { commands, compactions, ...(notes.length > 0 && { notes }) }, findings };
}

/** The commands that record a run and what each step relied on. The same transcript gives the same commands. */
export async function extract(transcript: Transcript, options: ExtractOptions = {}): Promise<Extraction> {
  checkTranscript(transcript);
  return (await extractBeside(transcript, options)).extraction;
}
