import { randomUUID } from "node:crypto";
import { refuseDeleted, refuseOccupied, tombstoneOf } from "../faults.js";
import { historyValues } from "../rows.js";
import type { Database, LedgerListing } from "../store.js";
import type { Connection } from "./connection.js";
import { HEAD, INSERT_ROW, isFileReady, type NamedRow, prepareFile } from "./schema.js";
import { dropFileCaches, sqliteStore } from "./store.js";

const LEDGERS = `SELECT ledger, name, identity, ${HEAD} AS seq FROM ledgers l WHERE identity <> ''`;

/** The ledgers in one file. Their names are stored as JSON. */
export function sqliteDatabase(connection: Connection, synchronous: string): Database {
  const find = (name: string) =>
    connection.sql<NamedRow & LedgerListing>(`${LEDGERS} AND name = ?`).get(JSON.stringify(name));
  const add = (name: unknown, identity: string) =>
    connection.sql("INSERT OR IGNORE INTO ledgers (name, identity) VALUES (?, ?)").run(JSON.stringify(name), identity);
  const drop = (name: unknown): boolean =>
    connection.sql("DELETE FROM ledgers WHERE name = ?").run(JSON.stringify(name)).changes > 0;

  /** Call it under the lock, where a refusal brings the tombstone back. */
  function findOrCreate(name: string, anew = false): NamedRow & LedgerListing {
    if (drop(tombstoneOf(name)) && !anew) refuseDeleted(name);
    add(name, randomUUID());
    return find(name) as NamedRow & LedgerListing;
  }

  function remove(name: string): LedgerListing | undefined {
    const found = find(name);
    if (!found) return undefined;
    connection.sql("DELETE FROM history WHERE ledger = ?").run(found.ledger);
    dropFileCaches(connection, found.ledger);
    drop(name);
    add(tombstoneOf(name), "");
    return { name, identity: found.identity, seq: found.seq };
  }

  return {
    async list(most = -1) {
      const rows = await connection.patiently(() =>
        isFileReady(connection) ? connection.sql<LedgerListing>(`${LEDGERS} ORDER BY ledger LIMIT ?`).all(most) : [],
      );
      return rows.map(({ name, identity, seq }) => ({ name: JSON.parse(name), identity, seq }));
    },
    has: (name) => connection.patiently(() => isFileReady(connection) && find(name) !== undefined),
    async store(name, anew) {
      await prepareFile(connection, synchronous);
      const found = await connection.patiently(() => find(name));
      return sqliteStore(connection, found ?? (await connection.exclusively(() => findOrCreate(name, anew))));
    },
    async fill(name, identity, history) {
      await prepareFile(connection, synchronous);
      await connection.exclusivelyAwaiting(async () => {
        const { ledger, seq } = await connection.patiently(() => findOrCreate(name, true));
        if (seq > 0) refuseOccupied(name);
        const run = (text: string, values: (string | number)[]) =>
          connection.patiently(() => connection.sql(text).run(...values));
        await run("UPDATE ledgers SET identity = ? WHERE ledger = ?", [identity, ledger]);
        for await (const values of historyValues(ledger, history)) await run(INSERT_ROW, values);
      });
    },
    async remove(name) {
      if (!(await connection.patiently(() => isFileReady(connection)))) return undefined;
      await prepareFile(connection, synchronous);
      const removed = await connection.exclusively(() => remove(name));
      // Also when it is not there: an earlier try may have ended between the two steps.
      await connection.wipeFreePages("The ledger is gone", "Delete it again.");
      return removed;
    },
    close: async () => connection.close(),
  };
}
