import { SYSTEM_CLOCK } from "../../platform/clock.js";
import { refuseOccupied } from "../faults.js";
import { toRows } from "../rows.js";
import type { Database, LedgerListing } from "../store.js";
import { Connection } from "./connection.js";
import { isReady, prepare, putRow } from "./schema.js";
import { type SqliteOptions, storeOn } from "./store.js";

const LIST = `SELECT name, identity, (SELECT coalesce(max(seq), 0) FROM history h WHERE h.ledger = l.ledger) AS seq
  FROM ledgers l ORDER BY ledger`;
const TAKE_IF_EMPTY = `INSERT INTO ledgers (name, identity) VALUES (?, ?)
  ON CONFLICT (name) DO UPDATE SET identity = excluded.identity
  WHERE NOT EXISTS (SELECT 1 FROM history WHERE history.ledger = ledgers.ledger) RETURNING ledger`;

export function connectSqlite(path: string, synchronous: SqliteOptions["synchronous"]): Database {
  const connection = new Connection(path);
  return {
    async list() {
      const rows = await connection.patiently(() =>
        isReady(connection) ? connection.sql<LedgerListing>(LIST).all() : [],
      );
      return rows.map((row) => ({ ...row, name: JSON.parse(row.name) }));
    },
    store: (name) => storeOn(connection, { name, synchronous, clock: SYSTEM_CLOCK }),
    async fill(name, identity, history) {
      await prepare(connection, synchronous);
      await connection.exclusivelyAwaiting(async () => {
        const take = () => connection.sql<{ ledger: number }>(TAKE_IF_EMPTY).get(JSON.stringify(name), identity);
        const { ledger } = (await connection.patiently(take)) ?? refuseOccupied(name);
        for await (const transaction of history) {
          for (const row of toRows(transaction))
            await connection.patiently(() => putRow(connection, "INSERT", ledger, row));
        }
      });
    },
    close: async () => void connection.db.close(),
  };
}
