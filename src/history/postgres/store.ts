import { replaced } from "../faults.js";
import { type Row, readPages } from "../rows.js";
import type { Store } from "../store.js";
import { Appender } from "./append.js";
import { indexOf, snapshotsOf } from "./caches.js";
import { Announcer, watch } from "./notices.js";
import { type LedgerRow, withNumbers } from "./schema.js";
import type { Server } from "./server.js";

// A page ends after 2,000 rows or some megabytes. `octet_length` does not fetch the value.
const PAGE = `SELECT seq, part, parts, format, checksum, body FROM (
    SELECT *, sum(octet_length(body)) OVER (ORDER BY seq, part ROWS UNBOUNDED PRECEDING) - octet_length(body) AS start
    FROM reliance_history WHERE ledger = $1 AND (seq, part) > ($2, $3) AND seq <= $4 AND ($5 = '' OR strpos(body, $5) > 0)
    ORDER BY seq, part LIMIT 2000
  ) page WHERE start < ${8 << 20} ORDER BY seq, part`;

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
