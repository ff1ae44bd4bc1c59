import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { fieldsOf, type Loose, tryJson } from "../../agent/loose.js";
import type { Ending } from "../../agent/steps.js";
import type { Host } from "./hosts/host.js";

/** A call is nearly always near the end of its transcript, which may be very long. */
const WINDOWS = [2 ** 18, 2 ** 23, 2 ** 27];

/** A transcript that is missing, or is no plain file, has nothing in it. */
function sizeOf(path: string): number {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return stats?.isFile() ? stats.size : 0;
}

function bytesOf(path: string, from: number, length: number): Buffer {
  if (length === 0) return Buffer.alloc(0);
  const [file, bytes] = [openSync(path, "r"), Buffer.allocUnsafe(length)];
  try {
    return bytes.subarray(0, readSync(file, bytes, 0, length, from));
  } finally {
    closeSync(file);
  }
}

export function firstLineOf(path: string): Loose {
  const [line] = bytesOf(path, 0, Math.min(sizeOf(path), WINDOWS[0]))
    .toString()
    .split("\n", 1);
  return fieldsOf(tryJson(line));
}

/** How the host's transcript says that a call ended. */
export function loggedEnding(host: Host, path: string, callId: string): Ending | undefined {
  const size = sizeOf(path);
  for (const window of WINDOWS) {
    const bytes = bytesOf(path, Math.max(0, size - window), Math.min(size, window));
    for (let at = bytes.lastIndexOf(callId); at >= 0; ) {
      const [start, end] = [bytes.lastIndexOf("\n", at) + 1, bytes.indexOf("\n", at)];
      const line = tryJson(bytes.toString("utf8", start, end < 0 ? undefined : end));
      const ending = host.endingOn(fieldsOf(line), callId);
      if (ending) return ending;
      at = start > 0 ? bytes.lastIndexOf(callId, start - 1) : -1;
    }
    if (size <= window) break;
  }
  return undefined;
}
