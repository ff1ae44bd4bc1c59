import { closeSync, openSync, readSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { hasCode, messageOf, RelianceError, refuse } from "../../../core/model/errors.js";
import { optionsOf, parse } from "../../../core/model/parse.js";
import { quote } from "../../../core/model/wording.js";
import { maskCredentials } from "../../../core/platform/credentials.js";
import type { Format, Transcript } from "../transcript.js";
import { withRuns } from "./delegated.js";
import { type SavedText, splitFile } from "./entries.js";
import { originals, type ReadOptions, readOptions, transcriptIn } from "./parse.js";
import { RUN_FINDERS, type RunFile } from "./run-files.js";

/** A little under the longest string that Node can hold. */
const LARGEST_FILE_MB = 500;
/** A smaller file, or a pipe, is read once and kept. A larger one is read again for each pass. */
const LARGEST_KEPT_MB = 20;

function refuseToRead(path: string, cause: unknown): never {
  throw new RelianceError("invalid", `Cannot read ${quote(path)}: ${messageOf(cause).split(",")[0]}.`, { cause });
}

function* piecesAt(path: string): Generator<Buffer> {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    for (let [start, length] = [0, 1 << 18]; ; ) {
      const bytes = Buffer.allocUnsafe(length);
      const read = readSync(file, bytes, 0, length, start);
      // A host may still be writing. Reading on would begin in the middle of its last line.
      if (read < length) return yield bytes.subarray(0, read);
      const end = bytes.lastIndexOf("\n") + 1;
      if (end === 0) length *= 2;
      else yield bytes.subarray(0, end);
      start += end;
    }
  } catch (cause) {
    refuseToRead(path, cause);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

async function savedAt(path: string): Promise<SavedText> {
  const found = await stat(path).catch((cause) => refuseToRead(path, cause));
  if (found.isDirectory()) refuseToRead(path, "it is a folder. Name the transcripts in it");
  if (found.size > LARGEST_FILE_MB * 1e6) {
    refuse("limit", `${quote(path)} is larger than ${LARGEST_FILE_MB} MB.`, "Split it between lines.");
  }
  if (found.size > LARGEST_KEPT_MB * 1e6) return { [Symbol.iterator]: () => piecesAt(path) };
  return [await readFile(path).catch((cause) => refuseToRead(path, cause))];
}

/** Reads a transcript file, with the runs that it delegated. Nothing that it mentions is opened, run or fetched. */
export async function readTranscript(path: string, options: ReadOptions = {}): Promise<Transcript> {
  const { format, name = path } = parse(readOptions, optionsOf("readTranscript", options), "the options");
  const byName = new Map<string, SavedText>();

  async function runAt(path: string, name: string, parentFormat?: Format): Promise<RunFile> {
    const saved = await savedAt(path);
    try {
      const file = splitFile(saved, maskCredentials(name));
      byName.set(file.name, saved);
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
