import { createHash } from "node:crypto";
import { read, readSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { refuse } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { quote } from "../../model/wording.js";
import { withDescriptor } from "../../platform/descriptors.js";
import { unlessMissing } from "../../platform/disk.js";
import { isLedgerHeader } from "../../platform/location.js";
import { realPathOf } from "./paths.js";
import { found, GONE, type ProbeLook, type ProbeOf, type ProbeReach, Unreadable } from "./surroundings.js";

/** Up to this size, reading at once is quicker than a single trip to the thread pool. */
const SMALL_BYTES = 256 * 1024;
const readAt = promisify(read);

interface ScannedFile {
  readonly hash: string;
  readonly isExecutable: boolean;
  readonly isLedger: boolean;
}

/** Nothing, if the file is missing. Its bytes are added to `pieces`, for a caller that wants the text too. */
export async function scanFile(path: string, pieces?: Buffer[]): Promise<ScannedFile | undefined> {
  const stats = unlessMissing(() => statSync(path));
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Unreadable("It is not a regular file.");
  if (pieces && stats.size > LIMITS.fileBytes)
    refuse("limit", `${quote(path)} is larger than ${LIMITS.fileBytes} bytes, which is too much to read as text.`);
  return withDescriptor(path, stats, async (fd) => {
    const [hash, buffer] = [
      createHash("sha256"),
      Buffer.allocUnsafe(Math.min(Math.max(stats.size + 1, 1024), SMALL_BYTES)),
    ];
    let isLedger = false;
    for (let position = 0, length = 1; length > 0; position += length) {
      const range = [fd, buffer, 0, buffer.length, position] as const;
      length = stats.size > SMALL_BYTES ? (await readAt(...range)).bytesRead : readSync(...range);
      const piece = buffer.subarray(0, length);
      if (position === 0) isLedger = isLedgerHeader(piece);
      hash.update(piece);
      pieces?.push(Buffer.from(piece));
      if (length === stats.size && length < buffer.length) break;
    }
    // The owner's bit, as git has it.
    return { hash: hash.digest("hex"), isExecutable: (stats.mode & 0o100) !== 0, isLedger };
  });
}

/** The SHA-256 of a file's bytes, so that touching it changes nothing. */
export function aimAtFile({ path }: ProbeOf<"file">, reach: ProbeReach, pieces?: Buffer[]): ProbeLook {
  const real = realPathOf(path, reach);
  return async () => {
    const scanned = await scanFile(real, pieces);
    return scanned ? found(scanned.hash) : GONE;
  };
}
