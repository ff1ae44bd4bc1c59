import { rmSync } from "node:fs";
import { MEMORY, NOTES_ENDING } from "../../platform/location.js";
import { covers, markIn, markText, UNINDEXED } from "../index-mark.js";
import type { Index, IndexMark } from "../store.js";
import type { Connection } from "./connection.js";
import { has, type LedgerRow, realPathOf } from "./schema.js";
import { SnapshotFiles } from "./snapshot-files.js";

// Words arrive already split and folded, so the simplest tokenizer will do.
const INDEX = `
  CREATE TABLE IF NOT EXISTS entries (place INTEGER PRIMARY KEY, ledger INTEGER NOT NULL, entry TEXT NOT NULL);
  CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms, content = '', tokenize = 'ascii');
  CREATE TABLE IF NOT EXISTS index_marks (ledger INTEGER PRIMARY KEY, mark TEXT NOT NULL);
`;
const FIND = `SELECT entry FROM words JOIN entries ON place = words.rowid
  WHERE words MATCH ? AND ledger = ? ORDER BY rank, place DESC LIMIT ?`;

export function progressOf(connection: Connection, ledger: number): { indexed: number; scrubbed: number } {
  // A history that has been cut short must not wait for ever for a scrub that it no longer has.
  const query = `SELECT indexed, min(scrubbed, (SELECT coalesce(max(seq), 0) FROM history h WHERE h.ledger = l.ledger))
    AS scrubbed FROM ledgers l WHERE ledger = ?`;
  return connection.sql<{ indexed: number; scrubbed: number }>(query).get(ledger) ?? { indexed: 0, scrubbed: 0 };
}

function markOf(connection: Connection, row: LedgerRow): IndexMark {
  if (!connection.sql("SELECT 1 FROM sqlite_schema WHERE name = 'index_marks'").get()) return UNINDEXED;
  const stored = connection.sql<{ mark: string }>("SELECT mark FROM index_marks WHERE ledger = ?").get(row.ledger);
  const mark = markIn(stored?.mark, progressOf(connection, row.ledger).indexed);
  return mark && has(connection, row, mark) ? mark : UNINDEXED;
}

export function indexOf(connection: Connection, row: LedgerRow): Index {
  const { ledger } = row;
  return {
    mark: () => connection.consistently(() => markOf(connection, row)),
    add: ({ after, upTo, source, entries }) =>
      connection.exclusively(() => {
        const { indexed, scrubbed } = progressOf(connection, ledger);
        if (!has(connection, row, source) || source.seq < scrubbed) return false;
        if (markText(markOf(connection, row)) !== markText(after)) return false;
        if (after.seq === 0 && indexed > 0) dropIndex(connection);
        connection.db.exec(INDEX);
        const addEntry = connection.sql("INSERT INTO entries (ledger, entry) VALUES (?, ?)");
        const addWords = connection.sql("INSERT INTO words (rowid, terms) VALUES (?, ?)");
        for (const { words, ...entry } of entries) {
          addWords.run(addEntry.run(ledger, JSON.stringify(entry)).lastInsertRowid, words.join(" "));
        }
        connection.sql("REPLACE INTO index_marks VALUES (?, ?)").run(ledger, markText(upTo));
        connection.sql("UPDATE ledgers SET indexed = ? WHERE ledger = ?").run(upTo.seq, ledger);
        return true;
      }),
    find: (words, limit, seq) =>
      connection.consistently(() => {
        if (!covers(markOf(connection, row), seq)) return undefined;
        const match = words.map((word) => `"${word}"*`).join(" ");
        const rows = connection.sql<{ entry: string }>(FIND).all(match, ledger, limit);
        return rows.map(({ entry }) => JSON.parse(entry));
      }),
  };
}

export function filesOf(connection: Connection, ledger: number): SnapshotFiles {
  return new SnapshotFiles(realPathOf(connection), ledger);
}

/** A contentless index cannot forget one entry, so every ledger in the file builds its part again. */
function dropIndex(connection: Connection): void {
  for (const table of ["words", "entries", "index_marks"]) connection.db.exec(`DROP TABLE IF EXISTS ${table}`);
  connection.db.exec("UPDATE ledgers SET indexed = 0");
}

export function dropCaches(connection: Connection, ledger: number): void {
  dropIndex(connection);
  connection.sql("DELETE FROM snapshots WHERE ledger = ?").run(ledger);
  if (connection.path === MEMORY) return;
  filesOf(connection, ledger).removeAllBut([]);
  rmSync(realPathOf(connection) + NOTES_ENDING, { recursive: true, force: true });
}
