import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { sameJson } from "../../model/json.js";
import { ifPossible, statsOf } from "../../platform/disk.js";
import { digest128 } from "../closure/code.js";
import type { FileRead } from "../closure/files.js";
import { scanFile } from "../probes/file.js";

/** A disk's clock is coarse, so a file that changed more lately than this may change again and keep its times. */
const SETTLED_MS = 2000;
const MOST_KEPT = 100_000;
/** By path, since each step of a loop may read the same large file. */
const hashes = new Map<string, { readonly stamp: string; readonly hash: string }>();

/** What a read would find, or for a file's content a stamp that differs once the file has been written to. */
export type FileSight = { readonly found: string } | { readonly stamp: string };

/** A folder's names are those of the entries that `counts` takes. */
export function sightOf({ path, aspect }: FileRead, counts: (path: string) => boolean): FileSight {
  const stats = statsOf(path);
  if (!stats) return { found: "missing" };
  if ((aspect === "content" || aspect === "all") && stats.isFile())
    return { stamp: [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() };
  if (aspect === "content" || aspect === "presence") return { found: "present" };
  const listed = ifPossible(() => readdirSync(path, { recursive: aspect !== "names", encoding: "utf8" }));
  const names = listed?.filter((name) => counts(join(path, name))).sort();
  // The files of a folder that is copied go by their times, since this must be known at once.
  const times = aspect === "all" ? names?.map((name) => statsOf(join(path, name))?.mtimeMs) : [];
  return { found: digest128(JSON.stringify([names, times])) };
}

/** Stands for what was seen at a path. If the file has been edited since, it matches nothing. */
export async function foundIn(path: string, sight: FileSight): Promise<string> {
  if ("found" in sight) return sight.found;
  const known = hashes.get(path);
  if (known?.stamp === sight.stamp) return known.hash;
  const isSettled = Date.now() - (statsOf(path)?.ctimeMs ?? 0) > SETTLED_MS;
  const hash = (await scanFile(path).catch(() => undefined))?.hash ?? "unreadable";
  if (!sameJson(sight, sightOf({ path, aspect: "content" }, Boolean))) return randomUUID();
  if (hashes.size === MOST_KEPT) hashes.clear();
  if (isSettled) hashes.set(path, { stamp: sight.stamp, hash });
  return hash;
}
