import * as z from "zod";
import { refuse } from "../../model/errors.js";
import { callable } from "../../model/fields.js";
import { parse } from "../../model/parse.js";
import type { IsEffect } from "../../session/calls/action.js";
import { type Extraction, extractionOf } from "../../session/extraction.js";
import { type Extractor, withExtractor } from "../../session/extractor.js";
import type { Transcript } from "../../session/transcript.js";
import type { Twin } from "../../session/twins.js";

/** Ways to improve on the rules. */
export interface ExtractOptions {
  /** Adds to the commands that the rules found, or replaces some. */
  readonly extractor?: Extractor;
  /** Says whether a call changes the world. `undefined` leaves it to the rules. */
  readonly isEffect?: IsEffect;
}

const extractOptions = z.strictObject({
  extractor: callable<Extractor>().optional(),
  isEffect: callable<IsEffect>().optional(),
});

export function checkTranscript(transcript: Transcript): void {
  if (Array.isArray(transcript?.steps)) return;
  refuse("invalid", "A transcript comes from `await readTranscript(path)` or `parseTranscript(text)`.");
}

export async function extractBeside(
  transcript: Transcript,
  options: ExtractOptions = {},
  twins?: ReadonlyMap<string, Twin>,
): Promise<Extraction> {
  const { extractor, isEffect } = parse(extractOptions, options, "the options");
  const { commands, compactions } = extractionOf(transcript, isEffect, twins);
  return { commands: extractor ? await withExtractor(transcript, commands, extractor) : commands, compactions };
}

/** The commands that record a run and what each step relied on. The same transcript gives the same commands. */
export async function extract(transcript: Transcript, options: ExtractOptions = {}): Promise<Extraction> {
  checkTranscript(transcript);
  return extractBeside(transcript, options);
}
