import { createHash } from "node:crypto";
import { constants, open, stat } from "node:fs/promises";
import type { Sighting } from "../../model/probe.js";
import { ifMissing, locate } from "./paths.js";
import { found, GONE, type ProbeOf, type Reach, Unreadable } from "./surroundings.js";

export async function hashFile(path: string): Promise<string> {
  if (!(await stat(path)).isFile()) throw new Unreadable("It is not a regular file.");
  // Should a FIFO take the file's place just now, a blocking open would wait for ever.
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const hash = createHash("sha256");
  for await (const chunk of file.createReadStream()) hash.update(chunk);
  return hash.digest("hex");
}

/** The SHA-256 of a file's bytes, so that touching it changes nothing. */
export async function lookAtFile({ path }: ProbeOf<"file">, reach: Reach): Promise<Sighting> {
  const hash = await hashFile(await locate(path, reach)).catch(ifMissing);
  return hash === undefined ? GONE : found(hash);
}
