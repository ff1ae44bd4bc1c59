import { fromParts, type SnapshotPart, toParts } from "../snapshot-parts.js";
import type { Index, Store } from "../store.js";
import type { Connection } from "./connection.js";

// Words arrive already split and folded, so the simplest tokenizer will do.
const INDEX = `
  CREATE TABLE IF NOT EXISTS entries (place INTEGER PRIMARY KEY, ledger INTEGER NOT NULL, entry TEXT NOT NULL);
  CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms, content = '', tokenize = 'ascii');
`;
const FIND = `SELECT entry FROM words JOIN entries ON place = words.rowid
  WHERE words MATCH ? AND ledger = ? ORDER BY rank, place DESC LIMIT ?`;

function marksOf(connection: Connection, ledger: number): { indexed: number; scrubbed: number } {
  const query = "SELECT indexed, scrubbed FROM ledgers WHERE ledger = ?";
  return connection.sql<{ indexed: number; scrubbed: number }>(query).all(ledger)[0];
}

export function indexOf(connection: Connection, ledger: number): Index {
  return {
    position: () => connection.patiently(() => marksOf(connection, ledger).indexed),
    add: (after, upTo, entries) =>
      connection.exclusively(() => {
        const { indexed, scrubbed } = marksOf(connection, ledger);
        if (indexed !== after || upTo < scrubbed) return;
        connection.db.exec(INDEX);
        const addEntry = connection.sql("INSERT INTO entries (ledger, entry) VALUES (?, ?)");
        const addWords = connection.sql("INSERT INTO words (rowid, terms) VALUES (?, ?)");
        for (const { words, ...entry } of entries) {
          addWords.run(addEntry.run(ledger, JSON.stringify(entry)).lastInsertRowid, words.join(" "));
        }
        connection.sql("UPDATE ledgers SET indexed = ? WHERE ledger = ?").run(upTo, ledger);
      }),
    find: (words, limit) =>
      connection.patiently(() => {
        if (marksOf(connection, ledger).indexed === 0) return [];
        const match = words.map((word) => `"${word}"*`).join(" ");
        const rows = connection.sql<{ entry: string }>(FIND).all(match, ledger, limit);
        return rows.map(({ entry }) => JSON.parse(entry));
      }),
  };
}

export function snapshotsOf(connection: Connection, ledger: number): Store["snapshots"] {
  // One that is ahead of the history describes something else.
  const query = `SELECT seq, part, checksum, bytes FROM snapshots s
    WHERE ledger = ? AND EXISTS (SELECT 1 FROM history h WHERE h.ledger = s.ledger AND h.seq = s.seq) ORDER BY part`;
  const position = "SELECT seq FROM snapshots WHERE ledger = ? LIMIT 1";
  return {
    position: () => connection.patiently(() => connection.sql<{ seq: number }>(position).all(ledger)[0]?.seq ?? 0),
    load: () => connection.patiently(() => fromParts(connection.sql<SnapshotPart>(query).all(ledger))),
    save(snapshot) {
      const parts = toParts(snapshot);
      return connection.exclusively(() => {
        if (snapshot.seq < marksOf(connection, ledger).scrubbed) return;
        connection.sql("DELETE FROM snapshots WHERE ledger = ?").run(ledger);
        const insert = connection.sql("INSERT INTO snapshots VALUES (?, @part, @seq, @checksum, @bytes)");
        for (const part of parts) insert.run(ledger, part);
      });
    },
  };
}

/** A contentless index cannot forget one entry, so every ledger in the file builds its part again. */
export function dropCaches(connection: Connection, ledger: number, seq: number): void {
  connection.db.exec("DROP TABLE IF EXISTS words; DROP TABLE IF EXISTS entries; UPDATE ledgers SET indexed = 0");
  connection.sql("DELETE FROM snapshots WHERE ledger = ?").run(ledger);
  connection.sql("UPDATE ledgers SET scrubbed = ? WHERE ledger = ?").run(seq, ledger);
}
