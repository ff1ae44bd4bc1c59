// What a host's transcript says, and its events do not.

import { closeSync, openSync, readSync } from "node:fs";
import { fieldsOf, type Loose, tryJson } from "../../agent/loose.js";
import type { Ending } from "../../agent/steps.js";
import { statsOf } from "../../core/platform/disk.js";
import type { Host } from "./hosts/host.js";

/** A call is nearly always near the end of its transcript, which may be very long. */
const WINDOWS = [2 ** 18, 2 ** 23, 2 ** 27];

/** Up to so many bytes from one end of a transcript. One that is missing, or is no plain file, has none. */
function bytesOf(path: string, most: number, end: "first" | "last"): Buffer {
  const stats = statsOf(path);
  if (!stats?.isFile()) return Buffer.alloc(0);
  const [file, bytes] = [openSync(path, "r"), Buffer.allocUnsafe(Math.min(stats.size, most))];
  try {
    return bytes.subarray(0, readSync(file, bytes, { position: end === "first" ? 0 : stats.size - bytes.length }));
  } finally {
    closeSync(file);
  }
}

export const firstLineOf = (path: string): Loose =>
  fieldsOf(tryJson(bytesOf(path, WINDOWS[0], "first").toString().split("\n", 1)[0]));

/** How the host's transcript says that a call ended. */
export function loggedEnding(host: Host, path: string, callId: string): Ending | undefined {
  for (const window of WINDOWS) {
    const bytes = bytesOf(path, window, "last");
    for (let at = bytes.lastIndexOf(callId); at >= 0; ) {
      const [start, end] = [bytes.lastIndexOf("\n", at) + 1, bytes.indexOf("\n", at)];
      const line = tryJson(bytes.toString("utf8", start, end < 0 ? undefined : end));
      const ending = host.endingOn(fieldsOf(line), callId);
      if (ending) return ending;
      at = start > 0 ? bytes.lastIndexOf(callId, start - 1) : -1;
    }
    if (bytes.length < window) break;
  }
  return undefined;
}
