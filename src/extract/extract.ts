import type { IsEffect } from "./calls/action.js";
import { type Extractor, withExtractor } from "./extractor.js";
import { type Extraction, record } from "./recorder.js";
import type { Transcript } from "./transcript.js";

/** Ways to improve on the rules. */
export interface ExtractOptions {
  readonly extractor?: Extractor;
  readonly isEffect?: IsEffect;
}

/** The commands that record a run and what each step relied on. The same transcript gives the same commands. */
export async function extract(
  transcript: Transcript,
  { extractor, isEffect }: ExtractOptions = {},
): Promise<Extraction> {
  const { commands, compactions } = record(transcript, isEffect);
  return { commands: extractor ? await withExtractor(transcript, commands, extractor) : commands, compactions };
}
