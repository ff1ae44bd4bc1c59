import { createHash } from "node:crypto";
import { read, readSync, type Stats, statSync } from "node:fs";
import { promisify } from "node:util";
import { refuse } from "../../model/errors.js";
import type { Sighting } from "../../model/probe.js";
import { quote } from "../../model/wording.js";
import { isLedgerHeader } from "../../platform/location.js";
import { withDescriptor } from "./descriptors.js";
import { ifMissing, locate } from "./paths.js";
import { found, GONE, type ProbeOf, type Reach, Unreadable } from "./surroundings.js";

/** Up to this size, reading at once is quicker than a single trip to the thread pool. */
const SMALL_BYTES = 256 * 1024;
const readAt = promisify(read);

/** What a tree's fingerprint takes from one file. */
export interface Scanned {
  readonly hash: string;
  readonly isExecutable: boolean;
  readonly isLedger: boolean;
}

function statsOf(path: string): Stats {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Unreadable("It is not a regular file.");
  return stats;
}

/** Hands a file's bytes over in pieces. A piece is good only during the call. */
function readPieces(path: string, stats: Stats, take: (piece: Buffer, position: number) => void): Promise<void> {
  return withDescriptor(path, stats, async (fd) => {
    const buffer = Buffer.allocUnsafe(Math.min(Math.max(stats.size, 1024), SMALL_BYTES));
    for (let position = 0, length = 1; length > 0; position += length) {
      const range = [fd, buffer, 0, buffer.length, position] as const;
      length = stats.size > SMALL_BYTES ? (await readAt(...range)).bytesRead : readSync(...range);
      take(buffer.subarray(0, length), position);
    }
  });
}

/** A file's bytes, and the sighting that `lookAtFile` would give for them. */
export async function bytesOf(path: string, mostBytes: number): Promise<{ sighting: Sighting; bytes: Buffer }> {
  const stats = statsOf(path);
  if (stats.size > mostBytes)
    refuse("limit", `${quote(path)} is larger than ${mostBytes} bytes, which is too much to read as text.`);
  const pieces: Buffer[] = [];
  await readPieces(path, stats, (piece) => pieces.push(Buffer.from(piece)));
  const bytes = Buffer.concat(pieces);
  return { bytes, sighting: found(createHash("sha256").update(bytes).digest("hex")) };
}

export async function scanFile(path: string): Promise<Scanned> {
  const stats = statsOf(path);
  const hash = createHash("sha256");
  let isLedger = false;
  await readPieces(path, stats, (piece, position) => {
    if (position === 0) isLedger = isLedgerHeader(piece);
    hash.update(piece);
  });
  // The owner's bit, as git has it.
  return { hash: hash.digest("hex"), isExecutable: (stats.mode & 0o100) !== 0, isLedger };
}

/** The SHA-256 of a file's bytes, so that touching it changes nothing. */
export async function lookAtFile({ path }: ProbeOf<"file">, reach: Reach): Promise<Sighting> {
  const scanned = await scanFile(await locate(path, reach)).catch(ifMissing);
  return scanned ? found(scanned.hash) : GONE;
}
