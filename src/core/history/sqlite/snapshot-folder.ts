// The folder beside a database that has its ledgers' large snapshots. No file is changed once a snapshot names it.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, refuse } from "../../model/errors.js";
import { literal } from "../../model/wording.js";
import { SNAPSHOTS_ENDING } from "../../platform/location.js";
import { BlockFile } from "./block-file.js";

const FILE_NAME = /^\d+-[\da-f-]{36}\.(scratch|structure|content)$/;

/** Whoever may read the database may read the file. */
export function newSnapshotFile(database: string, ledger: number, kind: string): BlockFile {
  const [folder, { mode }] = [database + SNAPSHOTS_ENDING, statSync(database)];
  mkdirSync(folder, { recursive: true, mode: mode & 0o077 ? 0o777 : 0o700 });
  return BlockFile.create(join(folder, `${ledger}-${randomUUID()}.${kind}`), mode & 0o666);
}

/** A file that stays must fail the transaction: it may hold what is being redacted or deleted. */
export function removeSnapshotFiles(database: string, prefix = "", kept: readonly string[] = []): void {
  const folder = database + SNAPSHOTS_ENDING;
  try {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
    for (const name of readdirSync(folder)) {
      const path = join(folder, name);
      if (FILE_NAME.test(name) && name.startsWith(prefix) && !kept.includes(path)) rmSync(path, { force: true });
    }
  } catch (cause) {
    const problem = `The copies of content in ${literal(folder)} cannot be removed (${messageOf(cause)}).`;
    refuse("storage", problem, "Remove that folder, or make it writable, and try again.");
  }
}
