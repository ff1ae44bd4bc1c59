import { readFile, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { hasCode, messageOf, RelianceError, refuse } from "../../../core/model/errors.js";
import { optionsOf, parse } from "../../../core/model/parse.js";
import { quote } from "../../../core/model/wording.js";
import { maskCredentials } from "../../../core/platform/credentials.js";
import type { Format, Transcript } from "../transcript.js";
import { withRuns } from "./delegated.js";
import { splitFile } from "./entries.js";
import { type Original, originals, type ReadOptions, readOptions, transcriptIn } from "./parse.js";
import { RUN_FINDERS, type RunFile } from "./run-files.js";

/** A little under the longest string that Node can hold. */
const LARGEST_FILE_MB = 500;
/** A smaller file, or a pipe, is kept in case it must be read again. A larger one is opened again. */
const LARGEST_KEPT_MB = 20;

async function originalAt(path: string): Promise<Original> {
  const unreadable = (cause: unknown): never => {
    throw new RelianceError("invalid", `Cannot read ${quote(path)}: ${messageOf(cause).split(",")[0]}.`, { cause });
  };
  const found = await stat(path).catch(unreadable);
  if (found.isDirectory()) unreadable("it is a folder. Name the transcripts in it");
  if (found.size > LARGEST_FILE_MB * 1e6) {
    refuse("limit", `${quote(path)} is larger than ${LARGEST_FILE_MB} MB.`, "Split it between lines.");
  }
  const kept = found.size < LARGEST_KEPT_MB * 1e6 ? await readFile(path).catch(unreadable) : undefined;
  return () => kept ?? readFile(path).catch(unreadable);
}

/** Reads a transcript file, with the runs that it delegated. Nothing that it mentions is opened, run or fetched. */
export async function readTranscript(path: string, options: ReadOptions = {}): Promise<Transcript> {
  const { format, name = path } = parse(readOptions, optionsOf("readTranscript", options), "the options");
  const byName = new Map<string, Original>();

  async function runAt(path: string, name: string, parentFormat?: Format): Promise<RunFile> {
    const original = await originalAt(path);
    const saved = await original();
    try {
      const file = splitFile(saved, maskCredentials(name));
      byName.set(file.name, original);
      return { ...file, path, transcript: transcriptIn(file, parentFormat ?? format) };
    } catch (error) {
      // A run that has only just begun has no whole line yet.
      if (!parentFormat || !hasCode(error, "invalid")) throw error;
      const skipped = { unreadable: 1, unknown: 0 };
      return { path, name, entries: [], transcript: { format: parentFormat, steps: [], skipped } };
    }
  }

  const main = await runAt(path, name);
  const nameOf = (run: string): string => join(dirname(name), relative(dirname(path), run));
  const readRun = (run: string, given = nameOf(run)) => runAt(run, given, main.transcript.format);
  const transcript = withRuns(main.transcript, (await RUN_FINDERS[main.transcript.format]?.(main, readRun)) ?? []);
  originals.set(transcript, byName);
  return transcript;
}
