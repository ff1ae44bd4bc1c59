import { resolve } from "node:path";
import { statsOf } from "../../platform/disk.js";
import { withoutSideEnding } from "../../platform/location.js";
import type { FileRead } from "../closure/files.js";
import { scanFile } from "../probes/file.js";

/** A disk's clock is coarse, so a file that changed more lately than this may change again and keep its times. */
const SETTLED_MS = 2000;
const MOST_KEPT = 100_000;
/** By path, since each step of a loop may read the same large file. */
const hashes = new Map<string, { readonly stamp: string; readonly hash?: string }>();

async function contentOf(path: string): Promise<unknown> {
  const stats = statsOf(path);
  if (!stats?.isFile()) return stats !== undefined;
  const stamp = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
  if (hashes.get(path)?.stamp === stamp) return hashes.get(path)?.hash;
  const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
  const hash = (await scanFile(path).catch(() => undefined))?.hash;
  if (hashes.size === MOST_KEPT) hashes.clear();
  if (isSettled && hash) hashes.set(path, { stamp, hash });
  return hash;
}

/** What a read would find now. The files of `ledgers` change with every step, and so are left out. */
export async function foundBy({ path, aspect, names }: FileRead, ledgers: readonly string[]): Promise<unknown> {
  const isLedger = (file: string): boolean => ledgers.includes(withoutSideEnding(file));
  if (aspect === "names") return names?.filter((name) => !isLedger(resolve(path, name))) ?? null;
  if (isLedger(path)) return undefined;
  return aspect === "presence" ? statsOf(path) !== undefined : ((await contentOf(path)) ?? null);
}
