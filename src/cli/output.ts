import { type FileHandle, mkdir, open, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, RelianceError } from "../core/model/errors.js";
import { literal } from "../core/model/wording.js";
import { keepOutOfGit } from "../core/platform/ignore-file.js";

export const CHUNK = 64 * 1024;

/** Writes in chunks, since the whole may be longer than a string can be. */
function writeAll<T>(values: Iterable<T>, textOf: (value: T) => string, pending = ""): void {
  for (const value of values) {
    pending += textOf(value);
    if (pending.length < CHUNK) continue;
    process.stdout.write(pending);
    pending = "";
  }
  if (pending) process.stdout.write(pending);
}

export function writeLines(lines: Iterable<string>): void {
  let hasBegun = false;
  writeAll(lines, (line) => {
    // Sections begin with a blank line, which the first does not need.
    hasBegun ||= line !== "";
    return hasBegun ? `${line}\n` : "";
  });
}

/** One line of JSON. */
export function writeJson(value: unknown): void {
  if (!Array.isArray(value) || value.length === 0) process.stdout.write(`${literal(value ?? null)}\n`);
  else writeAll(value.keys(), (at) => literal(value[at]) + (at < value.length - 1 ? "," : "]\n"), "[");
}

/** A report or an export is as private as its ledger, also where it `replaces` a file that was not. */
export async function savePrivately(
  file: string,
  text: string | AsyncIterable<string>,
  replaces = false,
): Promise<void> {
  let handle: FileHandle | undefined;
  try {
    if (replaces) await mkdir(dirname(file), { recursive: true });
    handle = await open(file, replaces ? "w" : "wx", 0o600);
    const isPlainFile = (await handle.stat()).isFile();
    if (isPlainFile) await handle.chmod(0o600);
    keepOutOfGit(file);
    await writeFile(handle, text);
    if (isPlainFile) await handle.sync();
  } catch (cause) {
    // Half a backup would pass for a whole one until it was needed.
    if (handle && !replaces) await rm(file, { force: true });
    if (cause instanceof RelianceError) throw cause;
    const isTaken = (cause as NodeJS.ErrnoException).code === "EEXIST";
    const reason = isTaken ? "it already exists, and an export replaces nothing" : messageOf(cause);
    throw new RelianceError("storage", `Cannot write ${literal(file)}: ${reason}.`, { cause });
  } finally {
    await handle?.close();
  }
}
