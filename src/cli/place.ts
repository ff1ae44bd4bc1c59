import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const LEDGER_FILE = join(".reliance", "ledger.db");

/** `--db`, else `RELIANCE_DB`, else the nearest `.reliance/ledger.db` upward, else a new one in `from`. */
export function locate(db: string | undefined, from = process.cwd()): string {
  const given = db || process.env.RELIANCE_DB;
  if (given) return given;
  for (let folder = resolve(from); ; folder = dirname(folder)) {
    if (existsSync(join(folder, LEDGER_FILE))) return join(folder, LEDGER_FILE);
    if (folder === dirname(folder)) return resolve(from, LEDGER_FILE);
  }
}

export function isFile(location: string): boolean {
  return location !== ":memory:" && !/^postgres(ql)?:\/\//.test(location);
}
