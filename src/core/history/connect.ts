import { refuse } from "../model/errors.js";
import { fileAt, MEMORY } from "../platform/location.js";
import { Connection } from "./sqlite/connection.js";
import { sqliteDatabase } from "./sqlite/database.js";
import type { Database, Pool } from "./store.js";

export async function connect(
  location: string,
  { pool, synchronous }: { pool?: Pool; synchronous: "full" | "normal" | "off" },
): Promise<Database> {
  if (/^postgres(ql)?:\/\//i.test(location))
    return (await import("./postgres/database.js")).postgresDatabase(location, pool);
  const path = location === MEMORY ? MEMORY : fileAt(location);
  if (!path) refuse("invalid", "A ledger's URL must begin with postgres:// or postgresql://.");
  if (pool) refuse("invalid", 'A pool is for PostgreSQL: open "postgres://" with it.');
  return sqliteDatabase(new Connection(path), synchronous);
}
