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
