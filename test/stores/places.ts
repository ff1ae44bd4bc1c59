import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { sql } from "../support/cluster.mjs";
import { scratch } from "../support/given.js";
import { HAS_POSTGRES, postgres } from "../support/postgres.js";
import { copyDatabase, query } from "../support/sqlite.js";

export const ODD = ["nul\0nul", "line\u2028break\n", "half \ud83d", "__proto__", "'\"\\ %_ $1", "😀".repeat(512)];

export const note = (id, more = {}) => ({ id, kind: "observation", text: id, ...more }) as const;

/** Enough events that closing the ledger saves a snapshot. */
export const PADDING = Array.from({ length: 201 }, (_, at) => ({ op: "record", ...note(`padding-${at}`) }));

/** All that a ledger can be asked. */
export function stateOf(ledger) {
  const items = ledger.items();
  return { seq: ledger.seq, items, versions: items.map(({ id }) => ledger.versions(id)), status: ledger.status() };
}

export async function exported(ledger): Promise<string> {
  let text = "";
  for await (const line of ledger.export()) text += line;
  return text;
}

export function filesWith(secret: string, folder: string): string[] {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(secret))
    .map(({ name }) => name);
}

/** Runs SQL behind the library's back. Tables go by their SQLite names. */
export async function tamper(location: string, statement: string) {
  if (location.startsWith("postgres:")) {
    return sql(location, statement.replace(/\b(history|snapshots|ledgers)\b/g, "reliance_$1"));
  }
  return query(location, statement);
}

type Suite = (fresh: () => Promise<string>) => void;

/** Describes a suite for each store that outlives its handle. `fresh` gives the location of an empty database. */
export function onDurableStores(suite: Suite, cluster = postgres()): void {
  describe("SQLite", () => suite(async () => join(scratch(), "ledger.db")));
  describe.skipIf(!HAS_POSTGRES)("PostgreSQL", () => suite(() => cluster.database()));
}

export function onAllStores(suite: Suite, cluster = postgres()): void {
  describe("memory", () => suite(async () => ":memory:"));
  onDurableStores(suite, cluster);
}

const TABLES = ["ledgers", "history", "snapshots", "words"];

/** Takes a backup, and returns the function that restores it under whoever has the database open. */
export async function backUp(location: string): Promise<() => Promise<unknown>> {
  if (location.startsWith("postgres:")) {
    const prefix = `backup_${randomUUID().slice(0, 8)}`;
    const each = (statement) => sql(location, TABLES.map(statement).join(";"));
    await each((table) => `CREATE TABLE ${prefix}_${table} AS TABLE reliance_${table}`);
    return () =>
      each(
        (table) =>
          `DELETE FROM reliance_${table}; INSERT INTO reliance_${table} OVERRIDING SYSTEM VALUE TABLE ${prefix}_${table}`,
      );
  }
  const backup = join(scratch(), "backup.db");
  await copyDatabase(location, backup);
  return () => copyDatabase(backup, location);
}
