// A ledger that went back with the files would forget its effects, whichever program of the project's keeps it.

import { type BigIntStats, existsSync, readSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { withDescriptor } from "../../core/platform/descriptors.js";
import { statsOf } from "../../core/platform/disk.js";
import { isLedgerHeader, withoutSideEnding } from "../../core/platform/location.js";
import { decodePath } from "./disk.js";

const HEADER_LENGTH = 72;

/** A SQLite file is whole pages, so few other files need to be opened. */
export const hasLedgersSize = (size: number): boolean => size > 0 && size % 512 === 0;

/** Tells the paths that are a ledger, a link to one, a side file of one, or in a `.reliance` folder. An `entry` saves a look. */
export function ledgersIn(
  folder: string,
  ownFile: string | undefined,
): (path: string, entry?: BigIntStats) => Promise<boolean> {
  const own = ownFile === undefined ? undefined : statSync(ownFile);
  return async (path, entry) => {
    if (/(^|\/)\.reliance(\/|$)/.test(path)) return true;
    if (entry?.isFile() && path === withoutSideEnding(path) && !hasLedgersSize(Number(entry.size))) return false;
    const named = join(folder, decodePath(withoutSideEnding(path)));
    const stats = statsOf(named);
    if (!stats?.isFile()) return false;
    if (stats.ino === own?.ino && stats.dev === own.dev) return true;
    if (!hasLedgersSize(stats.size)) return false;
    const [database, header] = [realpathSync(named), Buffer.alloc(HEADER_LENGTH)];
    await withDescriptor(database, stats, async (fd) => readSync(fd, header, { position: 0 }));
    // Until its log is first written back, a database is one page that does not say whose it is.
    const isUnmarked = stats.size === 4096 && header.toString("latin1", 0, 6) === "SQLite";
    return isLedgerHeader(header) || (isUnmarked && existsSync(`${database}-wal`));
  };
}
