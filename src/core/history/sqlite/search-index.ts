import { covers, type IndexMark, markText, type SearchIndex, UNINDEXED } from "../search-index.js";
import type { Connection } from "./connection.js";
import { fileHas, isCacheable, type NamedRow } from "./schema.js";

// Words arrive already split and folded, so the simplest tokenizer will do.
const INDEX = `
  CREATE TABLE IF NOT EXISTS entries (place INTEGER PRIMARY KEY, ledger INTEGER NOT NULL, entry TEXT NOT NULL);
  CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms, content = '', tokenize = 'ascii');
  CREATE TABLE IF NOT EXISTS index_marks (ledger INTEGER PRIMARY KEY, mark TEXT NOT NULL);
`;
const FIND = `SELECT entry FROM words JOIN entries ON place = words.rowid
  WHERE words MATCH ? AND ledger = ? ORDER BY rank, place DESC LIMIT ?`;

function markOf(connection: Connection, row: NamedRow): IndexMark {
  if (!connection.sql("SELECT 1 FROM sqlite_schema WHERE name = 'index_marks'").get()) return UNINDEXED;
  const stored = connection.sql<{ mark: string }>("SELECT mark FROM index_marks WHERE ledger = ?").get(row.ledger);
  const mark: IndexMark = stored ? JSON.parse(stored.mark) : UNINDEXED;
  return fileHas(connection, row, mark) ? mark : UNINDEXED;
}

export function sqliteIndex(connection: Connection, row: NamedRow): SearchIndex {
  const { ledger } = row;
  return {
    mark: () => connection.consistently(() => markOf(connection, row)),
    add: ({ after, upTo, source, entries }) =>
      connection.exclusively(() => {
        if (!isCacheable(connection, row, source)) return false;
        if (markText(markOf(connection, row)) !== markText(after)) return false;
        const hasEntries = connection.sql("SELECT 1 FROM ledgers WHERE ledger = ? AND indexed > 0");
        if (after.seq === 0 && hasEntries.get(ledger)) dropIndex(connection);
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

/** A contentless index cannot forget one entry, so every ledger in the file builds its part again. */
export function dropIndex(connection: Connection): void {
  for (const table of ["words", "entries", "index_marks"]) connection.db.exec(`DROP TABLE IF EXISTS ${table}`);
  connection.db.exec("UPDATE ledgers SET indexed = 0");
}
