import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { fileAt } from "../model/location.js";

export const LEDGER_FILE = join(".reliance", "ledger.db");

/** `--db`, else `RELIANCE_DB`, else the nearest `.reliance/ledger.db` upward, else a new one in `from`. */
export function locate(db: string | undefined, from = process.cwd()): string {
  const given = db || process.env.RELIANCE_DB;
  if (given) return given.startsWith("~/") ? (fileAt(given) as string) : given;
  for (let folder = resolve(from); ; folder = dirname(folder)) {
    if (existsSync(join(folder, LEDGER_FILE))) return join(folder, LEDGER_FILE);
    if (folder === dirname(folder)) return resolve(from, LEDGER_FILE);
  }
}

export function isFile(location: string): boolean {
  return fileAt(location) !== undefined;
}

/** The folder that probes' paths start from. */
export function rootOf(location: string): string {
  if (!isFile(location)) return resolve();
  const folder = dirname(resolve(location));
  return basename(folder) === ".reliance" ? dirname(folder) : folder;
}

/** A file that comes with this package. */
export function packaged(path: string): string {
  return fileURLToPath(new URL(path, import.meta.resolve("reliance-graph/package.json")));
}
