import { randomUUID } from "node:crypto";
import { digest } from "../../model/json.js";
import { refuseDeleted, refuseOccupied, tombstoneOf } from "../faults.js";
import type { LedgerRow } from "../landmarks.js";
import { historyValues } from "../rows.js";
import type { Database, LedgerListing, Pool } from "../store.js";
import { dropServerCaches } from "./caches.js";
import { headOf, insertAll, isServerReady, lockOf, prepareServer } from "./schema.js";
import { loadDriver, type Query, Server } from "./server.js";
import { SLOW_MS } from "./silence.js";
import { postgresStore } from "./store.js";

const LIST = `SELECT name, identity, ${headOf("l.ledger")} AS seq FROM reliance_ledgers l WHERE identity <> '' ORDER BY ledger LIMIT $1`;
const ADD = "INSERT INTO reliance_ledgers (key, name, identity) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
const DROP = `DELETE FROM reliance_ledgers WHERE ledger = $1 RETURNING identity, ${headOf("$1")} AS seq`;
const TAKE_IF_EMPTY = `UPDATE reliance_ledgers SET identity = $2 WHERE ledger = $1 AND ${headOf("$1")} = 0 RETURNING 1`;

const find = async (query: Query, name: string): Promise<LedgerRow | undefined> =>
  (await query<LedgerRow>("SELECT ledger, identity FROM reliance_ledgers WHERE key = $1", [digest(name)]))[0];
const add = (query: Query, name: unknown, identity: string) =>
  query(ADD, [digest(name), JSON.stringify(name), identity]);

/** Call it in a transaction, where a refusal brings the tombstone back. */
async function findOrCreate(query: Query, name: string, anew = false): Promise<LedgerRow> {
  for (;;) {
    const buried = await query("DELETE FROM reliance_ledgers WHERE key = $1 RETURNING 1", [digest(tombstoneOf(name))]);
    if (buried.length > 0 && !anew) refuseDeleted(name);
    await add(query, name, randomUUID());
    // It may have been there, and been deleted since.
    const found = await find(query, name);
    if (found) return found;
  }
}

async function remove(query: Query, name: string): Promise<LedgerListing | undefined> {
  const { ledger } = (await find(query, name)) ?? {};
  if (ledger === undefined) return undefined;
  await query(`SELECT pg_advisory_xact_lock(${lockOf(ledger)})`);
  const [removed] = await query<LedgerListing>(DROP, [ledger]);
  await query("DELETE FROM reliance_history WHERE ledger = $1", [ledger], SLOW_MS);
  await dropServerCaches(query, ledger);
  await add(query, tombstoneOf(name), "");
  return removed && { name, identity: removed.identity, seq: removed.seq };
}

export async function postgresDatabase(url: string, pool?: Pool): Promise<Database> {
  const server = new Server(await loadDriver(), url, pool);
  return {
    async list(most) {
      const rows = (await isServerReady(server.query)) ? await server.query<LedgerListing>(LIST, [most], SLOW_MS) : [];
      return rows.map((row) => ({ ...row, name: JSON.parse(row.name) }));
    },
    has: async (name) => (await isServerReady(server.query)) && (await find(server.query, name)) !== undefined,
    async store(name, anew) {
      await prepareServer(server);
      const found = await find(server.query, name);
      return postgresStore(server, found ?? (await server.transaction((query) => findOrCreate(query, name, anew))));
    },
    async fill(name, identity, history) {
      await prepareServer(server);
      await server.transaction(async (query) => {
        const { ledger } = await findOrCreate(query, name, true);
        await query(`SELECT pg_advisory_xact_lock(${lockOf(ledger)})`);
        if ((await query(TAKE_IF_EMPTY, [ledger, identity])).length === 0) refuseOccupied(name);
        // The history can be read only once, so from here on there is no starting again.
        await query("SET LOCAL lock_timeout = 0");
        await insertAll(query, "reliance_history", historyValues(ledger, history));
      });
    },
    remove: async (name) =>
      (await isServerReady(server.query)) ? server.transaction((query) => remove(query, name)) : undefined,
    close: () => server.close(),
  };
}
