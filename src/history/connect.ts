import { resolve } from "node:path";
import { refuse } from "../model/errors.js";
import type { Pool } from "./postgres/pool.js";
import { MEMORY } from "./sqlite/connection.js";
import { connectSqlite } from "./sqlite/database.js";
import type { SqliteOptions } from "./sqlite/store.js";
import type { Database } from "./store.js";

const POSTGRES = /^postgres(ql)?:\/\//i;
// Wider than it need be: a mistyped URL that was taken for a path would put its password in a folder's name.
const LIKE_A_URL = /^\W*(?:[a-z][\w+:-]+:\/\/|postgres(ql)?:)/i;

/** The file that a location names, if it names one. */
export function fileAt(location: string): string | undefined {
  return location === MEMORY || LIKE_A_URL.test(location) ? undefined : resolve(location);
}

export async function connect(
  location: string,
  { pool, synchronous }: Pick<SqliteOptions, "synchronous"> & { pool?: Pool },
): Promise<Database> {
  if (POSTGRES.test(location)) return (await import("./postgres/database.js")).connectPostgres(location, pool);
  if (LIKE_A_URL.test(location)) refuse("invalid", "A ledger's URL must begin with postgres:// or postgresql://.");
  if (pool) refuse("invalid", 'A pool is for PostgreSQL: open "postgres://" with it.');
  return connectSqlite(fileAt(location) ?? MEMORY, synchronous);
}
