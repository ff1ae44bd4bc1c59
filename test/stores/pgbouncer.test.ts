import { once } from "node:events";
import pg from "pg";
import { describe, expect, test } from "vitest";
import { deleteLedger, importLedger, ledgers, open } from "../../src/index.js";
import { opened } from "../support/given.js";
import { HAS_PGBOUNCER, pgbouncer } from "../support/pgbouncer.js";
import { HAS_POSTGRES, postgres } from "../support/postgres.js";
import { note, PADDING, stateOf, tamper } from "./places.js";

describe.skipIf(!HAS_POSTGRES || !HAS_PGBOUNCER)("through PgBouncer in transaction mode", () => {
  const cluster = postgres();

  test("more writers than connections lose no write, and pay each invoice once", async () => {
    const url = await pgbouncer(await cluster.database());
    const names = ["shared", "shared", "shared", "one", "two", "three"];
    const workers = await Promise.all(names.map((name) => opened(url, { name })));
    const paid: string[] = [];
    await Promise.all(
      workers.map(async (ledger) => {
        for (let at = 0; at < 25; at++) {
          await ledger.spend("usd", 1);
          await ledger.effect({ id: `pay:${at}`, run: ({ key }) => paid.push(key) });
        }
      }),
    );
    expect([paid.length, new Set(paid).size]).toEqual([100, 100]);
    for (const ledger of workers) expect((await ledger.verify()).problems).toEqual([]);
    expect(workers.map((ledger) => ledger.status().budgets[0].spent)).toEqual([75, 75, 75, 25, 25, 25]);
  });

  test("a subscriber hears every write in order, and takes no connection from the pool", async () => {
    const url = await pgbouncer(await cluster.database(), 1);
    const [reader, writer] = [await opened(url), await opened(url)];
    const heard: number[] = [];
    reader.subscribe(({ seq }) => heard.push(seq));
    for (const ids of [["a"], ["b", "c"]]) {
      for (const id of ids) await writer.record(note(id));
      await expect.poll(() => heard.length, { timeout: 30_000 }).toBe(writer.seq);
    }
    expect(heard).toEqual([1, 2, 3]);
  });

  test("a direct connection prepares its appends, and is told of a write that came through PgBouncer", async () => {
    const location = await cluster.database();
    const pool = new pg.Pool({ connectionString: location, max: 1 });
    const [direct, pooled] = [await opened("postgres://", { pool }), await opened(await pgbouncer(location))];
    for (const id of ["a", "b"]) await direct.record(note(id));
    expect((await pool.query("SELECT FROM pg_prepared_statements")).rowCount).toBe(1);
    // Closing sends its own last notice.
    await direct.close();
    const client = await pool.connect();
    await client.query("LISTEN reliance");
    const notice = once(client, "notification");
    await pooled.record(note("c"));
    expect((await notice)[0].payload).toBe("1");
    client.release();
    await pool.end();
  });

  test("snapshots, search, redaction, import and deletion work", async () => {
    const url = await pgbouncer(await cluster.database());
    const first = await open(url);
    await first.apply([...PADDING, { op: "record", ...note("key", { text: "secret" }) }]);
    await first.close();
    expect(await tamper(url, "SELECT seq FROM snapshots")).toHaveLength(1);
    const ledger = await opened(url);
    expect(await ledger.search("secret")).toHaveLength(1);
    await ledger.redact("key");
    expect(await ledger.search("secret")).toEqual([]);
    await using copy = await importLedger(url, ledger.export(), { name: "copy" });
    expect(stateOf(copy)).toEqual(stateOf(ledger));
    await deleteLedger(url);
    expect(await ledgers(url)).toMatchObject([{ name: "copy" }]);
  });
});
