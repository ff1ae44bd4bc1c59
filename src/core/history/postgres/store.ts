import { checkLandmarks, type Landmarks, type LedgerRow } from "../landmarks.js";
import { type HistoryRow, readPages } from "../rows.js";
import type { Store } from "../store.js";
import { Appender } from "./append.js";
import { postgresIndex, postgresSnapshots } from "./caches.js";
import { Announcer, watch } from "./notices.js";
import { landmarksOf, serverHas } from "./schema.js";
import type { Server } from "./server.js";

const PAGE_BYTES = 8 << 20;
// A page spans 2,000 rows or some megabytes, and its last row always comes, so that the next page starts there.
// `octet_length` does not fetch a value, so each is searched only once.
const PAGE = `SELECT seq, part, parts, format, checksum, body FROM (
    SELECT *, sum(octet_length(body)) OVER so_far AS reach, lead(seq) OVER so_far IS NULL AS is_last FROM (
      SELECT * FROM reliance_history WHERE ledger = $1 AND (seq, part) > ($2, $3) AND seq <= $4 ORDER BY seq, part LIMIT 2000
    ) span WINDOW so_far AS (ORDER BY seq, part ROWS UNBOUNDED PRECEDING)
  ) page WHERE reach - octet_length(body) < ${PAGE_BYTES}
    AND ($5 = '' OR is_last OR reach >= ${PAGE_BYTES} OR strpos(body, $5) > 0)`;
// In one statement, so that the landmarks are those of the history that the page is from.
const PAGE_WITH_LANDMARKS = `WITH landmarks AS MATERIALIZED (${landmarksOf("$1", "$6")})
  SELECT * FROM landmarks LEFT JOIN (${PAGE}) found ON true ORDER BY seq, part`;

export function postgresStore(server: Server, row: LedgerRow): Store {
  const { ledger, identity } = row;
  const appender = new Appender(server, row);
  const announcer = new Announcer(server, ledger);

  return {
    identity,
    index: postgresIndex(server, row),
    snapshots: postgresSnapshots(server, row),
    has: (position) => serverHas(server.query, row, position),
    read: (range) =>
      readPages(range, async (bounds, known) => {
        const page = await server.query<HistoryRow & Landmarks>(PAGE_WITH_LANDMARKS, [ledger, ...bounds, known.seq]);
        checkLandmarks(page[0], row, known);
        return page[0].seq === null ? [] : page;
      }),
    async write(turn) {
      if (await appender.write(turn)) announcer.announce();
    },
    watch: (watcher) => watch(server, { ...row, ...watcher }),
    async close() {
      await announcer.flush();
      await server.close();
    },
  };
}
