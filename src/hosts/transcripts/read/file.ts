import { optionsOf } from "../../../model/parse.js";
import type { Transcript } from "../../../session/transcript.js";
import { withRuns } from "./delegated.js";
import { asRecorded, canReread } from "./earlier/recorded.js";
import { parseTranscript, type ReadOptions } from "./parse.js";
import { delegatedRuns, textAt } from "./run-files.js";

/** Reads a transcript file, with the runs that it delegated. Nothing that it mentions is opened, run or fetched. */
export async function readTranscript(path: string, options: ReadOptions = {}): Promise<Transcript> {
  const name = optionsOf("readTranscript", options).name ?? path;
  const text = await textAt(path);
  const main = parseTranscript(text, { ...options, name });
  const runs = await delegatedRuns({ path, name, text, transcript: main });
  if (runs.length === 0) return main;
  return canReread(withRuns(main, runs), (isRecorded) =>
    withRuns(
      asRecorded(main, isRecorded),
      runs.map((run) => ({ ...run, transcript: asRecorded(run.transcript, isRecorded) })),
    ),
  );
}
