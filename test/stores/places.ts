import { join } from "node:path";
import Database from "better-sqlite3";
import { describe } from "vitest";
import { sql } from "../support/cluster.mjs";
import { scratch } from "../support/given.js";
import { HAS_POSTGRES, postgres } from "../support/postgres.js";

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

/** Runs SQL behind the library's back. Tables go by their SQLite names. */
export async function tamper(location: string, statement: string) {
  if (location.startsWith("postgres:")) {
    return sql(location, statement.replace(/\b(history|snapshots|ledgers)\b/g, "reliance_$1"));
  }
  const db = new Database(location);
  try {
    const prepared = db.prepare(statement);
    return prepared.reader ? prepared.all() : prepared.run();
  } finally {
    db.close();
  }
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
