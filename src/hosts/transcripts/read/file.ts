import { readFile, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { hasCode, messageOf, RelianceError } from "../../../core/model/errors.js";
import { optionsOf } from "../../../core/model/parse.js";
import { quote } from "../../../core/model/wording.js";
import { asRecorded, canReread } from "../../../upgrade/transcripts/recorded.js";
import type { Transcript } from "../transcript.js";
import { withRuns } from "./delegated.js";
import { readerFor } from "./formats.js";
import { parseTranscript, type ReadOptions, transcriptIn } from "./parse.js";
import type { RunFile } from "./reading.js";

/** A little under the longest string that Node can hold. */
const LARGEST_FILE_MB = 500;

async function textAt(path: string): Promise<string> {
  const unreadable = (cause: unknown): never => {
    throw new RelianceError("invalid", `Cannot read ${quote(path)}: ${messageOf(cause).split(",")[0]}.`, { cause });
  };
  const found = await stat(path).catch(unreadable);
  if (found.isDirectory()) unreadable("it is a folder. Name the transcripts in it");
  if (found.size > LARGEST_FILE_MB * 1e6) {
    throw new RelianceError("limit", `${quote(path)} is larger than ${LARGEST_FILE_MB} MB. Split it between lines.`);
  }
  return readFile(path, "utf8").catch(unreadable);
}

async function runAt(main: RunFile, path: string, given?: string): Promise<RunFile> {
  const name = given ?? join(dirname(main.name), relative(dirname(main.path), path));
  const [text, { format }] = [await textAt(path), main.transcript];
  try {
    return { path, name, text, transcript: transcriptIn(text, format, name, main.transcript) };
  } catch (error) {
    // A run that has only just begun has no whole line yet.
    if (!hasCode(error, "invalid")) throw error;
    return { path, name, text, transcript: { format, steps: [], skipped: { unreadable: 1, unknown: 0 } } };
  }
}

/** Reads a transcript file, with the runs that it delegated. Nothing that it mentions is opened, run or fetched. */
export async function readTranscript(path: string, options: ReadOptions = {}): Promise<Transcript> {
  const name = optionsOf("readTranscript", options).name ?? path;
  const text = await textAt(path);
  const main = parseTranscript(text, { ...options, name });
  const file = { path, name, text, transcript: main };
  const runs = await readerFor(main.format)?.runs?.(file, (...where) => runAt(file, ...where));
  if (!runs?.length) return main;
  return canReread(withRuns(main, runs), (isRecorded) =>
    withRuns(
      asRecorded(main, isRecorded),
      runs.map((run) => ({ ...run, transcript: asRecorded(run.transcript, isRecorded) })),
    ),
  );
}
