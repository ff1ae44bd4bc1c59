import { RelianceError } from "../../model/errors.js";
import { FORMAT } from "../../model/events.js";
import { literal } from "../../model/wording.js";
import { APPLICATION_ID } from "../../platform/location.js";
import { checkFormat } from "../faults.js";
import { type Landmarks, type LedgerRow, shows } from "../landmarks.js";
import { OPENING_LENGTH, type Position } from "../position.js";
import type { Connection } from "./connection.js";
import { removeSnapshotFiles } from "./snapshot-folder.js";

const TABLES = `
  CREATE TABLE ledgers (
    ledger INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE, -- as JSON
    identity TEXT NOT NULL,
    indexed INTEGER NOT NULL DEFAULT 0,
    scrubbed INTEGER NOT NULL DEFAULT 0
  );
  CREATE TABLE history (
    ledger INTEGER NOT NULL, seq INTEGER NOT NULL, part INTEGER NOT NULL, parts INTEGER NOT NULL,
    format INTEGER NOT NULL, checksum INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (ledger, seq, part)
  );
  CREATE TABLE snapshots (
    ledger INTEGER NOT NULL, part INTEGER NOT NULL, seq INTEGER NOT NULL, checksum INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (ledger, part)
  );
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT};
`;

/** Whether the tables are there. Someone else's database is refused before anything is written to it. */
export function isFileReady(connection: Connection): boolean {
  const query = `SELECT application_id AS application, user_version AS format, (SELECT count(*) FROM sqlite_schema) AS tables
    FROM pragma_application_id, pragma_user_version`;
  const [found] = connection.sql<{ application: number; format: number; tables: number }>(query).all();
  const subject = literal(connection.path);
  if (found.application === 0 && found.tables === 0) return false;
  if (found.application !== APPLICATION_ID) {
    throw new RelianceError("storage", `${subject} is another program's database, not a ledger. It was left as it is.`);
  }
  checkFormat(found.format, subject);
  return true;
}

function createTables(connection: Connection): void {
  connection.db.exec(TABLES);
  // A database of this name that was removed may have left its content behind.
  if (connection.realPath) removeSnapshotFiles(connection.realPath);
}

export async function prepareFile(connection: Connection, synchronous: string): Promise<void> {
  const { db } = connection;
  const ready = await connection.patiently(() => isFileReady(connection));
  // Each checkpoint waits for the disk twice, and our commits are many and small.
  const settings = `PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA synchronous = ${synchronous}`;
  await connection.patiently(() => db.exec(settings));
  if (!ready) {
    await connection.exclusively(() => isFileReady(connection) || createTables(connection));
    // A tree probe knows a ledger by its file's header, which would otherwise be only in the log.
    await connection.patiently(() => db.exec("PRAGMA wal_checkpoint(PASSIVE)"));
  }
  await connection.patiently(() => connection.noteLog());
}

export const INSERT_ROW = "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?)";

/** Where the history of the ledger `l` ends. */
export const HEAD = "(SELECT coalesce(max(seq), 0) FROM history h WHERE h.ledger = l.ledger)";

export interface NamedRow extends LedgerRow {
  /** As JSON. A deleted ledger's number can pass to a copy of it under another name. */
  readonly name: string;
}

const LANDMARKS = `SELECT identity, ${HEAD} > ? AS hasNews,
  (SELECT substr(body, 1, ${OPENING_LENGTH}) FROM history h WHERE h.ledger = l.ledger AND seq = ? AND part = 1) AS opening
  FROM ledgers l WHERE ledger = ? AND name = ?`;

export function landmarksAt(connection: Connection, { ledger, name }: NamedRow, seq: number) {
  return connection.sql<Landmarks & { hasNews: number }>(LANDMARKS).get(seq, seq, ledger, name);
}

/** Whether the ledger's history has a position. It throws if the ledger itself is gone. */
export function fileHas(connection: Connection, row: NamedRow, position: Position): boolean {
  return shows(landmarksAt(connection, row, position.seq), row, position);
}

/** Whether a cache may take content from a view at this position: history has it, and has not been scrubbed since. */
export function isCacheable(connection: Connection, row: NamedRow, position: Position): boolean {
  // A history that has been cut short must not wait for ever for a scrub that it no longer has.
  const scrubbedSince = `SELECT 1 FROM ledgers l WHERE ledger = ? AND min(scrubbed, ${HEAD}) > ?`;
  return fileHas(connection, row, position) && !connection.sql(scrubbedSince).get(row.ledger, position.seq);
}
