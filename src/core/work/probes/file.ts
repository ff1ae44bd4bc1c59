import { createHash } from "node:crypto";
import { closeSync, constants, createReadStream, openSync, readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { refuse } from "../../model/errors.js";
import type { Sighting } from "../../model/probe.js";
import { quote } from "../../model/wording.js";
import { ifMissing, locate } from "./paths.js";
import { found, GONE, type ProbeOf, type Reach, Unreadable } from "./surroundings.js";

/** Up to this size, reading in one go is quicker than a single trip to the thread pool. */
const SMALL_BYTES = 256 * 1024;

// Should a FIFO take the file's place just now, a blocking open would wait for ever.
const READING = constants.O_RDONLY | constants.O_NONBLOCK;

function sizeOf(path: string): number {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Unreadable("It is not a regular file.");
  return stats.size;
}

/** A file's bytes, and the sighting that `lookAtFile` would give for them. */
export async function bytesOf(path: string, mostBytes: number): Promise<{ sighting: Sighting; bytes: Buffer }> {
  if (sizeOf(path) > mostBytes)
    refuse("limit", `${quote(path)} is larger than ${mostBytes} bytes, which is too much to read as text.`);
  const bytes = await readFile(path, { flag: READING });
  return { bytes, sighting: found(createHash("sha256").update(bytes).digest("hex")) };
}

export async function hashFile(path: string): Promise<string> {
  const size = sizeOf(path);
  const fd = openSync(path, READING);
  const hash = createHash("sha256");
  if (size > SMALL_BYTES) for await (const chunk of createReadStream(path, { fd })) hash.update(chunk);
  else {
    try {
      hash.update(readFileSync(fd));
    } finally {
      closeSync(fd);
    }
  }
  return hash.digest("hex");
}

/** The SHA-256 of a file's bytes, so that touching it changes nothing. */
export async function lookAtFile({ path }: ProbeOf<"file">, reach: Reach): Promise<Sighting> {
  const hash = await hashFile(await locate(path, reach)).catch(ifMissing);
  return hash === undefined ? GONE : found(hash);
}
