import { rmSync } from "node:fs";
import { NOTES_ENDING } from "../../platform/location.js";
import { checkLandmarks } from "../landmarks.js";
import { fromRows, type HistoryRow, needleOf, needlesOf, readPages, scrubRow, toRows, valuesOf } from "../rows.js";
import type { Pending, Scrub, Store, WriteTurn } from "../store.js";
import type { Connection } from "./connection.js";
import { has, INSERT_ROW, landmarksAt, type NamedRow } from "./schema.js";
import { dropIndex, indexOf } from "./search-index.js";
import { dropSnapshot, SqliteSnapshots } from "./snapshots.js";
import { watchLog } from "./watching.js";

const ROWS = "SELECT seq, part, parts, format, checksum, body FROM history WHERE ledger = ?";
const NEWS = `${ROWS} AND seq > ? ORDER BY seq, part`;
const PAGE = `${ROWS} AND (seq, part) > (?, ?) AND seq <= ? AND instr(body, ?) ORDER BY seq, part`;
const MENTIONS = `${ROWS} AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(body, value))`;
const PAGE_LENGTH = 4 << 20;

function firstPage(rows: Iterable<HistoryRow>): HistoryRow[] {
  const page: HistoryRow[] = [];
  let length = 0;
  for (const row of rows) {
    page.push(row);
    length += row.body.length;
    if (length > PAGE_LENGTH) break;
  }
  return page;
}

/** Removes every copy of a ledger's content but its history. */
export function dropCaches(connection: Connection, ledger: number): void {
  dropIndex(connection);
  dropSnapshot(connection, ledger);
  if (connection.realPath) rmSync(connection.realPath + NOTES_ENDING, { recursive: true, force: true });
}

function scrubHistory(connection: Connection, ledger: number, scrub: Scrub, seq: number): void {
  const replace = connection.sql("REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const row of connection.sql<HistoryRow>(MENTIONS).all(ledger, JSON.stringify(needlesOf(scrub)))) {
    replace.run(...valuesOf(ledger, scrubRow(row, scrub)));
  }
  dropCaches(connection, ledger);
  connection.sql("UPDATE ledgers SET scrubbed = ? WHERE ledger = ?").run(seq, ledger);
}

export function storeOn(connection: Connection, row: NamedRow): Store {
  const { ledger, identity } = row;
  const { realPath } = connection;

  function takeNews(turn: WriteTurn): void {
    const after = turn.position();
    const found = landmarksAt(connection, row, after.seq);
    checkLandmarks(found, row, after);
    if (found?.hasNews) turn.take(fromRows(connection.sql<HistoryRow>(NEWS).all(ledger, after.seq), after.seq));
  }

  return {
    identity,
    index: indexOf(connection, row),
    snapshots: realPath === undefined ? undefined : new SqliteSnapshots(connection, row, realPath),
    has: (position) => connection.patiently(() => has(connection, row, position)),
    read(range) {
      const { upTo = Number.MAX_SAFE_INTEGER, mentioning } = range;
      return readPages(range, ({ seq, part }, known) =>
        connection.consistently(() => {
          checkLandmarks(landmarksAt(connection, row, known.seq), row, known);
          return firstPage(connection.sql<HistoryRow>(PAGE).iterate(ledger, seq, part, upTo, needleOf(mentioning)));
        }),
      );
    },
    async write(turn) {
      let pending: Pending | undefined;
      const append = (): void => {
        // Nobody else can write to a database in memory, or replace it.
        if (realPath) takeNews(turn);
        pending = turn.decide(Date.now());
        if (!pending) return;
        if (pending.scrub) scrubHistory(connection, ledger, pending.scrub, pending.transaction.seq);
        for (const part of toRows(pending.transaction)) connection.sql(INSERT_ROW).run(...valuesOf(ledger, part));
      };
      await connection.exclusively(append, () => {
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
      return realPath === undefined ? () => {} : watchLog({ log: `${realPath}-wal`, hasNews, wake });
    },
    close: async () => connection.close(),
  };
}
