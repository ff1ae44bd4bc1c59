import type { Transaction } from "../../model/events.js";
import { refuseOccupied } from "../faults.js";
import { toRows } from "../rows.js";
import type { Database, LedgerListing } from "../store.js";
import type { Pool } from "./pool.js";
import { headOf, insertAll, isReady, ledgerNamed, lockOf, prepare, valuesOf } from "./schema.js";
import { Server } from "./server.js";
import { storeOn } from "./store.js";

const LIST = `SELECT name, identity, ${headOf("l.ledger")} AS seq FROM reliance_ledgers l ORDER BY ledger`;
const TAKE_IF_EMPTY = `UPDATE reliance_ledgers SET identity = $2 WHERE ledger = $1 AND ${headOf("$1")} = 0 RETURNING 1`;

async function* rowsOf(ledger: number, history: AsyncIterable<Transaction>): AsyncGenerator<unknown[]> {
  for await (const transaction of history) for (const row of toRows(transaction)) yield valuesOf(ledger, row);
}

export async function connectPostgres(url: string, pool?: Pool): Promise<Database> {
  const server = await Server.at(url, pool);
  return {
    async list() {
      const rows = (await isReady(server.query)) ? await server.query<LedgerListing>(LIST) : [];
      return rows.map(({ name, identity, seq }) => ({ name: JSON.parse(name), identity, seq: Number(seq) }));
    },
    async store(name) {
      await prepare(server);
      return storeOn(server, await server.transaction("", (query) => ledgerNamed(query, name)));
    },
    async fill(name, identity, history) {
      await prepare(server);
      await server.transaction("", async (query) => {
        const { ledger } = await ledgerNamed(query, name);
        await query(`SELECT pg_advisory_xact_lock(${lockOf(ledger)})`);
        if ((await query(TAKE_IF_EMPTY, [ledger, identity])).length === 0) refuseOccupied(name);
        await insertAll(query, "reliance_history", rowsOf(ledger, history));
      });
    },
    close: () => server.close(),
  };
}
