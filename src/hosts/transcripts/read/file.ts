import { readFile, stat } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { hasCode, messageOf, RelianceError, refuse } from "../../../core/model/errors.js";
import { optionsOf, parse } from "../../../core/model/parse.js";
import { quote } from "../../../core/model/wording.js";
import { maskCredentials } from "../../../core/platform/credentials.js";
import type { Transcript } from "../transcript.js";
import { withRuns } from "./delegated.js";
import { fileOf, mapEntries } from "./entries.js";
import { readerFor } from "./formats.js";
import { type Amend, type ReadOptions, readOptions, rereaders, transcriptIn } from "./parse.js";
import type { RunFile } from "./reading.js";

/** A little under the longest string that Node can hold. */
const LARGEST_FILE_MB = 500;
/** A smaller file, or a pipe, is kept in case it must be read again. A larger one is opened again. */
const LARGEST_KEPT_MB = 20;

async function bytesAt(path: string, kept: Map<string, Buffer>): Promise<Buffer> {
  const unreadable = (cause: unknown): never => {
    throw new RelianceError("invalid", `Cannot read ${quote(path)}: ${messageOf(cause).split(",")[0]}.`, { cause });
  };
  const found = await stat(path).catch(unreadable);
  if (found.isDirectory()) unreadable("it is a folder. Name the transcripts in it");
  if (found.size > LARGEST_FILE_MB * 1e6) {
    refuse("limit", `${quote(path)} is larger than ${LARGEST_FILE_MB} MB.`, "Split it between lines.");
  }
  const bytes = await readFile(path).catch(unreadable);
  if (found.size < LARGEST_KEPT_MB * 1e6) kept.set(path, bytes);
  return bytes;
}

/** Reads a transcript file, with the runs that it delegated. Nothing that it mentions is opened, run or fetched. */
export async function readTranscript(path: string, options: ReadOptions = {}): Promise<Transcript> {
  const { format, name = path } = parse(readOptions, optionsOf("readTranscript", options), "the options");
  const kept = new Map<string, Buffer>();

  async function runAt(path: string, name: string, parent?: Transcript): Promise<RunFile> {
    const bytes = kept.get(path) ?? (await bytesAt(path, kept));
    const delegated = readerFor(parent?.format)?.delegated;
    try {
      const own = fileOf(bytes, maskCredentials(name));
      const file = delegated ? mapEntries(own, (fields) => delegated(fields, own.name)) : own;
      return { path, name, entries: file.entries, transcript: transcriptIn(file, parent?.format ?? format) };
    } catch (error) {
      // A run that has only just begun has no whole line yet.
      if (!parent || !hasCode(error, "invalid")) throw error;
      const skipped = { unreadable: 1, unknown: 0 };
      return { path, name, entries: [], transcript: { format: parent.format, steps: [], skipped } };
    }
  }

  async function read(amend: Amend = (transcript) => transcript): Promise<Transcript> {
    const main = await runAt(path, name);
    const reader = readerFor(main.transcript.format);
    const nameOf = (run: string): string => join(dirname(name), relative(dirname(path), run));
    const runs = (await reader?.runs?.(main, (run, given = nameOf(run)) => runAt(run, given, main.transcript))) ?? [];
    const parent = reader?.delegated && main.transcript;
    const amended = runs.map((run) => ({ ...run, transcript: amend(run.transcript, run.entries, parent) }));
    return withRuns(amend(main.transcript, main.entries), amended);
  }

  const transcript = await read();
  rereaders.set(transcript, read);
  return transcript;
}
