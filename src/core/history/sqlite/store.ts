import { rmSync } from "node:fs";
import { NOTES_ENDING } from "../../platform/location.js";
import { inBatches } from "../batches.js";
import { checkLandmarks } from "../landmarks.js";
import { fromRows, type HistoryRow, needlesOf, readPages, rowValues, scrubRow, toRows } from "../rows.js";
import type { Pending, Scrub, Store, WriteTurn } from "../store.js";
import type { Connection } from "./connection.js";
import { fileHas, INSERT_ROW, landmarksAt, type NamedRow } from "./schema.js";
import { dropIndex, sqliteIndex } from "./search-index.js";
import { dropSnapshot, sqliteSnapshots } from "./snapshots.js";
import { watchLog } from "./watching.js";

const ROWS = "SELECT seq, part, parts, format, checksum, body FROM history WHERE ledger = ?";
const NEWS = `${ROWS} AND seq > ? ORDER BY seq, part`;
const PAGE = `${ROWS} AND (seq, part) > (?, ?) AND seq <= ? AND instr(body, ?) ORDER BY seq, part`;
const MENTIONS = `${ROWS} AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(body, value))`;
const PAGE_LENGTH = 4 << 20;

/** Removes every copy of a ledger's content but its history. */
export function dropFileCaches(connection: Connection, ledger: number): void {
  dropIndex(connection);
  dropSnapshot(connection, ledger);
  if (connection.realPath) rmSync(connection.realPath + NOTES_ENDING, { recursive: true, force: true });
}

function scrubHistory(connection: Connection, ledger: number, scrub: Scrub, seq: number): void {
  const replace = connection.sql("REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const row of connection.sql<HistoryRow>(MENTIONS).all(ledger, JSON.stringify(needlesOf(scrub)))) {
    replace.run(...rowValues(ledger, scrubRow(row, scrub)));
  }
  dropFileCaches(connection, ledger);
  connection.sql("UPDATE ledgers SET scrubbed = ? WHERE ledger = ?").run(seq, ledger);
}

export function sqliteStore(connection: Connection, row: NamedRow): Store {
  const { ledger, identity } = row;
  const { realPath } = connection;

  function takeNews(turn: WriteTurn): void {
    const after = turn.position().seq;
    const found = landmarksAt(connection, row, after);
    checkLandmarks(found, row, turn.position());
    if (found?.hasNews) turn.take(fromRows(connection.sql<HistoryRow>(NEWS).all(ledger, after), { after }));
  }

  return {
    identity,
    index: sqliteIndex(connection, row),
    snapshots: realPath === undefined ? undefined : sqliteSnapshots(connection, row, realPath),
    has: (position) => connection.patiently(() => fileHas(connection, row, position)),
    read: (range) =>
      readPages(range, (bounds, known) =>
        connection.consistently(() => {
          checkLandmarks(landmarksAt(connection, row, known.seq), row, known);
          const rows = connection.sql<HistoryRow>(PAGE).iterate(ledger, ...bounds);
          const [page = []] = inBatches(rows, PAGE_LENGTH, ({ body }) => body.length);
          return page;
        }),
      ),
    async write(turn) {
      let pending: Pending | undefined;
      const append = (): void => {
        if (realPath) takeNews(turn);
        pending = turn.decide(Date.now());
        if (!pending) return;
        const [{ scrub, transaction }, rows] = [pending, toRows(pending.transaction)];
        if (!realPath && (scrub || rows.length > 1)) connection.db.exec("BEGIN");
        if (scrub) scrubHistory(connection, ledger, scrub, transaction.seq);
        for (const part of rows) connection.sql(INSERT_ROW).run(...rowValues(ledger, part));
      };
      await connection[realPath ? "exclusively" : "alone"](append, () => {
        pending?.withdraw();
        pending = undefined;
      });
      if (!pending?.scrub || !realPath) return;
      // The commit stands even if the wiping fails. The writer then finds it among the news.
      pending.withdraw();
      await connection.wipeFreePages("The redaction is recorded", "Redact it again.");
    },
    watch({ position, wake }) {
      const hasNews = (): boolean => {
        try {
          return landmarksAt(connection, row, position().seq)?.hasNews !== 0;
        } catch {
          // A proper read waits for the file, or says what is wrong with it.
          return true;
        }
      };
      return realPath === undefined ? () => {} : watchLog(`${realPath}-wal`, { hasNews, wake });
    },
    close: async () => connection.close(),
  };
}
