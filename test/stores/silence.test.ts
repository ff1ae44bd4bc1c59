import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { open } from "../../src/index.js";
import { opened } from "../support/given.js";
import { HAS_POSTGRES, postgres } from "../support/postgres.js";
import { exported, note } from "./places.js";
import { proxy } from "./proxy.js";

/** The error of each call, and its wait in seconds. Time passes only while the store is waiting for the server. */
async function outcomes(calls: () => Promise<unknown>[]) {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const startMs = Date.now();
  let isOver = false;
  const timed = calls().map((call) =>
    call.catch(({ code, message }) => ({ code, message, seconds: (Date.now() - startMs) / 1000 })),
  );
  const all = Promise.all(timed).finally(() => (isOver = true));
  for (; !isOver; await sleep(2)) if (vi.getTimerCount() > 0) vi.advanceTimersByTime(1000);
  vi.useRealTimers();
  return all;
}

/** The slack is for the ticks that pass while a call is on its way to the store. */
const refusal = (message: RegExp, seconds: number) => ({
  code: "storage",
  message: expect.stringMatching(message),
  seconds: expect.toSatisfy((waited) => waited >= seconds && waited < seconds + 20),
});

describe.skipIf(!HAS_POSTGRES)("a PostgreSQL server that is silent", () => {
  const cluster = postgres();

  test("fails every queued write after one minute, saying which may have happened, and the handle recovers", async () => {
    const line = await proxy(await cluster.database());
    const ledger = await opened(line.url);
    await ledger.record(note("a"));
    line.silence();
    expect(await outcomes(() => [ledger.record(note("b")), ledger.record(note("c")), ledger.sync()])).toEqual([
      refusal(/silent.*may have happened/, 60),
      refusal(/silent.*Nothing was written/, 60),
      refusal(/silent/, 60),
    ]);
    line.mend();
    expect(await ledger.record(note("d"))).toMatchObject({ seq: 2 });
  });

  test("fails a read after ten seconds, also on a pool with no time limits of its own", async () => {
    const line = await proxy(await cluster.database());
    const pool = new pg.Pool({ connectionString: line.url });
    const ledger = await opened("postgres://", { pool });
    await ledger.verify();
    line.silence();
    const calls = () => [
      ledger.history(),
      ledger.search("a"),
      exported(ledger),
      ledger.verify(),
      open("postgres://", { pool }),
    ];
    expect(await outcomes(calls)).toEqual(Array(5).fill(refusal(/silent for 10 s/, 10)));
    line.mend();
    await pool.end();
  });

  test("is not taken for one that has a write waiting for a lock", async () => {
    const location = await cluster.database();
    const ledger = await opened(location);
    const rival = new pg.Client(location);
    await rival.connect();
    await rival.query("SELECT pg_advisory_lock('reliance_history'::regclass::integer, 1)");
    const written = ledger.record(note("a"));
    const waiters = new Set();
    // The server answers each wait that lasts five seconds, and another begins.
    while (waiters.size < 2) {
      const { rows } = await rival.query("SELECT virtualtransaction FROM pg_locks WHERE NOT granted");
      for (const row of rows) waiters.add(row.virtualtransaction);
      await sleep(100);
    }
    await rival.end();
    expect(await written).toMatchObject({ seq: 1 });
  });
});
