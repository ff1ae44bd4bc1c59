import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { fileAt, projectFolderOf } from "./location.js";

export const LEDGER_FILE = join(".reliance", "ledger.db");

/** `--db`, else `RELIANCE_DB`, else the nearest `.reliance/ledger.db` upward, else a new one in `from`. */
export function locate(db: string | undefined, from = process.cwd()): string {
  const given = db || process.env.RELIANCE_DB;
  if (given) return given.startsWith("~/") ? (fileAt(given) as string) : given;
  return findUpward(LEDGER_FILE, from) ?? resolve(from, LEDGER_FILE);
}

/** The nearest place where `path` exists, in `from` or a folder above it. */
export function findUpward(path: string, from: string): string | undefined {
  for (let folder = resolve(from); ; folder = dirname(folder)) {
    if (existsSync(join(folder, path))) return join(folder, path);
    if (folder === dirname(folder)) return undefined;
  }
}

export function isFile(location: string): boolean {
  return fileAt(location) !== undefined;
}

/** The folder that probes' paths start from. */
export function rootOf(location: string): string {
  return isFile(location) ? projectFolderOf(location) : resolve();
}

/** A file that comes with this package. */
export function packaged(path: string): string {
  return fileURLToPath(new URL(path, import.meta.resolve("reliance-graph/package.json")));
}
