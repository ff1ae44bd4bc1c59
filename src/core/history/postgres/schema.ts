import { FORMAT } from "../../model/events.js";
import { checkFormat } from "../faults.js";
import { type Landmarks, type LedgerRow, shows } from "../landmarks.js";
import { OPENING_LENGTH, type Position } from "../position.js";
import type { Query, Server } from "./server.js";

/** "RLNC": the advisory lock under which the tables are made. */
const SETUP_LOCK = 0x524c4e43;

// Bodies are text: `jsonb` refuses NUL and half an emoji. They have no statistics, whose samples would outlive a redaction.
const TABLES = `
  CREATE TABLE reliance_format (format integer NOT NULL);
  INSERT INTO reliance_format VALUES (${FORMAT});
  CREATE TABLE reliance_ledgers (
    ledger integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key text NOT NULL UNIQUE, -- a digest of the name, which can be too long for an index
    name text NOT NULL, -- as JSON
    identity text NOT NULL,
    indexed bigint NOT NULL DEFAULT 0,
    scrubbed bigint NOT NULL DEFAULT 0
  );
  CREATE TABLE reliance_history (
    ledger integer NOT NULL, seq bigint NOT NULL, part integer NOT NULL, parts integer NOT NULL,
    format integer NOT NULL, checksum bigint NOT NULL, body text NOT NULL,
    PRIMARY KEY (ledger, seq, part)
  );
  CREATE TABLE reliance_snapshots (
    ledger integer NOT NULL, part integer NOT NULL, seq bigint NOT NULL, checksum bigint NOT NULL, bytes bytea NOT NULL,
    PRIMARY KEY (ledger, part)
  );
  CREATE TABLE reliance_words (
    ledger integer NOT NULL, place bigint GENERATED ALWAYS AS IDENTITY, entry text NOT NULL,
    words integer NOT NULL, terms tsvector NOT NULL,
    PRIMARY KEY (ledger, place)
  );
  CREATE INDEX ON reliance_words USING gin (terms);
  ALTER TABLE reliance_history ALTER body SET STATISTICS 0;
  ALTER TABLE reliance_words ALTER terms SET STATISTICS 0;
  ALTER TABLE reliance_snapshots ALTER bytes SET STATISTICS 0, ALTER bytes SET STORAGE EXTERNAL;
`;

/** The two halves of a ledger's advisory lock. The first tells it from a ledger in another schema. */
export const lockOf = (ledger: number | string): string => `'reliance_history'::regclass::integer, ${ledger}`;

/** Where a ledger's history ends. */
export const headOf = (ledger: number | string): string =>
  `(SELECT coalesce(max(seq), 0) FROM reliance_history WHERE ledger = ${ledger})`;

export async function isServerReady(query: Query): Promise<boolean> {
  // Not `to_regclass`, whose cache can miss a table that was made while this session waited for the lock.
  const found = await query(
    "SELECT FROM pg_tables WHERE tablename = 'reliance_format' AND schemaname = ANY (current_schemas(false))",
  );
  if (found.length === 0) return false;
  const [{ format }] = await query<{ format: number }>("SELECT max(format) AS format FROM reliance_format");
  checkFormat(format, "The PostgreSQL database");
  return true;
}

/** `IF NOT EXISTS` is not enough: of two processes that run it at once, one fails. */
export async function prepareServer(server: Server): Promise<void> {
  if (await isServerReady(server.query)) return;
  await server.transaction(async (query) => {
    await query(`SELECT pg_advisory_xact_lock(${SETUP_LOCK})`);
    if (!(await isServerReady(query))) await query(TABLES);
  });
}

/** Selects the `Landmarks` at a position, or nothing if the ledger is gone. */
export const landmarksOf = (ledger: number | string, seq: number | string): string =>
  `SELECT identity, (SELECT substr(body, 1, ${OPENING_LENGTH}) FROM reliance_history
    WHERE ledger = ${ledger} AND seq = ${seq} AND part = 1) AS opening FROM reliance_ledgers WHERE ledger = ${ledger}`;

/** Whether the ledger's history has a position. It throws if the ledger itself is gone. */
export async function serverHas(query: Query, row: LedgerRow, position: Position): Promise<boolean> {
  const [found] = await query<Landmarks>(landmarksOf("$1", "$2"), [row.ledger, position.seq]);
  return shows(found, row, position);
}

/** Inserts rows of values, some hundreds to a statement. */
export async function insertAll(
  query: Query,
  into: string,
  rows: Iterable<unknown[]> | AsyncIterable<unknown[]>,
): Promise<void> {
  let values: unknown[] = [];
  let tuples: string[] = [];
  let length = 0;
  const flush = () => query(`INSERT INTO ${into} VALUES ${tuples.join()}`, values);
  for await (const row of rows) {
    tuples.push(`(${row.map((value) => `$${values.push(value)}`)})`);
    length += String(row.at(-1)).length;
    if (tuples.length < 500 && length < 1 << 20) continue;
    await flush();
    [values, tuples, length] = [[], [], 0];
  }
  if (tuples.length > 0) await flush();
}
