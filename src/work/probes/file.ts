import { createHash } from "node:crypto";
import { closeSync, constants, createReadStream, openSync, readFileSync, statSync } from "node:fs";
import type { Sighting } from "../../model/probe.js";
import { ifMissing, locate } from "./paths.js";
import { found, GONE, type ProbeOf, type Reach, Unreadable } from "./surroundings.js";

/** Up to this size, reading in one go is quicker than a single trip to the thread pool. */
const SMALL_BYTES = 256 * 1024;

export async function hashFile(path: string): Promise<string> {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Unreadable("It is not a regular file.");
  // Should a FIFO take the file's place just now, a blocking open would wait for ever.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const hash = createHash("sha256");
  if (stats.size > SMALL_BYTES) for await (const chunk of createReadStream(path, { fd })) hash.update(chunk);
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
