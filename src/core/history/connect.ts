import { refuse } from "../model/errors.js";
import { fileAt, MEMORY } from "../platform/location.js";
import type { Pool } from "./postgres/pool.js";
import { connectSqlite } from "./sqlite/database.js";
import type { SqliteOptions } from "./sqlite/store.js";
import type { Database } from "./store.js";

export async function connect(
  location: string,
  { pool, synchronous }: Pick<SqliteOptions, "synchronous"> & { pool?: Pool },
): Promise<Database> {
  if (/^postgres(ql)?:\/\//i.test(location))
    return (await import("./postgres/database.js")).connectPostgres(location, pool);
  const path = location === MEMORY ? MEMORY : fileAt(location);
  if (!path) refuse("invalid", "A ledger's URL must begin with postgres:// or postgresql://.");
  if (pool) refuse("invalid", 'A pool is for PostgreSQL: open "postgres://" with it.');
  return connectSqlite(path, synchronous);
}
