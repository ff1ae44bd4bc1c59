import { replaced } from "../faults.js";
import { type Row, readPages } from "../rows.js";
import type { Store } from "../store.js";
import { Appender } from "./append.js";
import { indexOf, snapshotsOf } from "./caches.js";
import { Announcer, watch } from "./notices.js";
import { type LedgerRow, withNumbers } from "./schema.js";
import type { Server } from "./server.js";

const PAGE_BYTES = 8 << 20;
// A page spans 2,000 rows or some megabytes, and its last row always comes, so that the next page starts there.
// `octet_length` does not fetch a value, so each is searched only once.
const PAGE = `SELECT seq, part, parts, format, checksum, body FROM (
    SELECT *, sum(octet_length(body)) OVER so_far AS reach, lead(seq) OVER so_far IS NULL AS is_last FROM (
      SELECT * FROM reliance_history WHERE ledger = $1 AND (seq, part) > ($2, $3) AND seq <= $4 ORDER BY seq, part LIMIT 2000
    ) span WINDOW so_far AS (ORDER BY seq, part ROWS UNBOUNDED PRECEDING)
  ) page WHERE reach - octet_length(body) < ${PAGE_BYTES}
    AND ($5 = '' OR is_last OR reach >= ${PAGE_BYTES} OR strpos(body, $5) > 0) ORDER BY seq, part`;

export function storeOn(server: Server, row: LedgerRow): Store {
  const { ledger, identity } = row;
  const appender = new Appender(server, row);
  const announcer = new Announcer(server, ledger);

  /** Only an empty ledger can be imported into, so only a reader at the start need ask. */
  async function checkIdentity(): Promise<void> {
    const found = await server.query("SELECT FROM reliance_ledgers WHERE (ledger, identity) = ($1, $2)", [
      ledger,
      identity,
    ]);
    if (found.length === 0) throw replaced();
  }

  return {
    identity,
    index: indexOf(server, ledger),
    snapshots: snapshotsOf(server, ledger),
    read(range) {
      const { upTo = Number.MAX_SAFE_INTEGER, mentioning } = range;
      const needle = mentioning === undefined ? "" : JSON.stringify(mentioning);
      return readPages(range, async ({ seq, part }) => {
        const page = await server.query<Row>(PAGE, [ledger, seq, part, upTo, needle]);
        if (seq === 1 && part === 0) await checkIdentity();
        return page.map(withNumbers);
      });
    },
    async write(turn) {
      if (await appender.write(turn)) announcer.announce();
    },
    watch: (wake) => watch(server, { ledger, wake }),
    async close() {
      await announcer.flush();
      await server.close();
    },
  };
}
