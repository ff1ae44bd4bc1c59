import { homedir } from "node:os";
import { basename, dirname, isAbsolute, relative, resolve, sep } from "node:path";

export const MEMORY = ":memory:";

/** After the path of a SQLite file, this names the folder of its large snapshots. */
export const SNAPSHOTS_ENDING = "-snapshots";

/** And this the folder of the notes that the hooks take from it. They go when anything is redacted or deleted. */
export const NOTES_ENDING = "-notes";

const SIDE_FILE = new RegExp(`(-wal|-shm|-journal|${SNAPSHOTS_ENDING}[\\\\/][^\\\\/]+)$`);

/** The path of the database that a log or a snapshot belongs to. Any other path stays as it is. */
export const withoutSideEnding = (path: string): string => path.replace(SIDE_FILE, "");

/** "RLNC": marks a SQLite database as ours. */
export const APPLICATION_ID = 0x524c4e43;

/** Whether a file that begins with these bytes holds ledgers. */
export function isLedgerHeader(bytes: Buffer): boolean {
  return bytes.length >= 72 && bytes.readUInt32BE(68) === APPLICATION_ID && bytes.toString("latin1", 0, 6) === "SQLite";
}

// Wider than it need be: a mistyped URL that was taken for a path would put its password in a folder's name.
const LIKE_A_URL = /^\W*(?:[a-z][\w+:-]+:\/\/|postgres(ql)?:)/i;
// The same goes for the connection strings of libpq and .NET, and for a URL that has lost its scheme.
const LIKE_A_LOGIN = /(?:^|[\s;?&"'])(?:password|pwd)\s*=|^[^\s/\\:]+:[^\s/\\]+@[^\s/\\]+(?::\d+$|\/)/i;

/** The file that a ledger's location names, if it names one. */
export function fileAt(location: string): string | undefined {
  if (location === MEMORY || LIKE_A_URL.test(location) || LIKE_A_LOGIN.test(location)) return undefined;
  // No shell expands it in `--db=~/x.db` or in a settings file, and a folder named "~" is dangerous to remove.
  return location.startsWith("~/") ? resolve(homedir(), `.${location.slice(1)}`) : resolve(location);
}

/** The folder that a ledger's file belongs to: the one that holds its `.reliance`, else its own. */
export function projectFolderOf(file: string): string {
  const folder = dirname(resolve(file));
  return basename(folder) === ".reliance" ? dirname(folder) : folder;
}

export function isWithin(folder: string, path: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}
