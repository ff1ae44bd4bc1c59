import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/core/history/connect.js";
import { Interrupted } from "../../src/core/history/faults.js";
import { openOn } from "../../src/core/ledger/open-on.js";
import { SYSTEM_CLOCK } from "../../src/core/platform/clock.js";
import { ledgers, open } from "../../src/index.js";
import { cli } from "../support/cli.js";
import { freePort, PASSWORD, sql } from "../support/cluster.mjs";
import { opened, scratch } from "../support/given.js";
import { HAS_POSTGRES, postgres } from "../support/postgres.js";
import { note, tamper } from "./places.js";
import { proxy } from "./proxy.js";

test("without pg, a URL is refused with what to install, and a file still opens", () => {
  const folder = scratch();
  for (const path of ["dist", "package.json"]) cpSync(path, join(folder, path), { recursive: true });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(resolve("node_modules/better-sqlite3"), join(folder, "node_modules/better-sqlite3"));
  const run = (db) =>
    spawnSync(process.execPath, [join(folder, "dist/bin/reliance.js"), "status", "--db", db], {
      encoding: "utf8",
      env: {},
    });
  expect(run("postgres://127.0.0.1:1/none").stderr).toMatch(/^storage: .*npm install pg\n$/);
  expect(run(":memory:").status).toBe(0);
});

describe.skipIf(!HAS_POSTGRES)("PostgreSQL", () => {
  const cluster = postgres();
  const cutOthers = (location) =>
    sql(
      location,
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()",
    );

  test("a password reaches no message and no path", async () => {
    const [at, closed] = [`127.0.0.1:${cluster.port}`, `127.0.0.1:${await freePort()}`];
    const { run, folder } = cli();
    for (const [url, message] of [
      [`postgres://owner:${PASSWORD}x@${at}/postgres`, /authentication failed/],
      [`postgres://owner:${PASSWORD}@${at}/none`, /"none" does not exist/],
      [`postgres://owner:${PASSWORD}@${closed}/postgres`, /cannot be reached.*ECONNREFUSED/],
      [`postgres://owner:${PASSWORD}@127.0.0.1:port/postgres`, /URL cannot be read/],
      [`postgres://127.0.0.1:${cluster.port}/${PASSWORD}@${at}/postgres`, /%2F/],
      [`postgres://owner:x#${PASSWORD}@${at}/postgres`, /%23/],
      [`postgress://owner:${PASSWORD}@${at}/postgres`, /must begin with postgres:/],
      [`owner:${PASSWORD}@${at}/postgres`, /must begin with postgres:/],
      [`host=127.0.0.1 user=owner password=${PASSWORD}`, /must begin with postgres:/],
      [`Host=127.0.0.1;Username=owner;Password=${PASSWORD}`, /must begin with postgres:/],
      [`postgres:/owner:${PASSWORD}@${at}/postgres`, /must begin with postgres:/],
    ] as const) {
      const error = await open(url).catch((error) => error);
      expect(error).toMatchObject({ name: "RelianceError", message: expect.stringMatching(message) });
      expect(inspect(error, { depth: 9 })).not.toContain(PASSWORD);
    }
    expect(run(["status", "--db", `postgress://owner:${PASSWORD}@${at}/postgres`]).stderr).toMatch(
      /^invalid: A ledger's URL/,
    );
    expect(readdirSync(folder)).toEqual([]);
  });

  test("listing makes no tables, and a newer format is refused by name", async () => {
    const location = await cluster.database();
    expect(await ledgers(location)).toEqual([]);
    expect(await sql(location, "SELECT FROM pg_tables WHERE schemaname = current_schema")).toEqual([]);
    await opened(location);
    await sql(location, "UPDATE reliance_format SET format = 4");
    await expect(open(location)).rejects.toThrow(/newer format 4/);
  });

  test("many ledgers share a pool of one, subscribed or not, and leave it open", async () => {
    const pool = new pg.Pool({ connectionString: await cluster.database(), max: 1 });
    const all = await Promise.all(
      Array.from({ length: 12 }, (_, at) => open("postgres://", { pool, name: `${at % 6}` })),
    );
    const heard: number[] = [];
    for (const ledger of all.slice(6)) ledger.subscribe(({ seq }) => heard.push(seq));
    await Promise.all(all.slice(0, 6).map((ledger) => ledger.record(note("a"))));
    await expect.poll(() => heard, { timeout: 10_000 }).toEqual([1, 1, 1, 1, 1, 1]);
    await Promise.all(all.slice(1).map((ledger) => ledger.close()));
    expect(await ledgers("postgres://", { pool })).toHaveLength(6);
    await pool.end();
    await expect(all[0].retract("a")).rejects.toThrow("pool has been ended");
    await all[0].close();
    await expect(open(":memory:", { pool })).rejects.toMatchObject({ code: "invalid" });
  });

  test("a pool that asks for binary results reads the same history, and keeps its setting", async () => {
    const pool = new pg.Pool({ connectionString: await cluster.database(), max: 1, binary: true });
    const first = await open("postgres://", { pool });
    await first.record(note("a"));
    await first.close();
    const again = await open("postgres://", { pool });
    expect(await again.verify()).toMatchObject({ ok: true, items: 1 });
    await again.close();
    expect((await pool.query("SELECT $1::integer", [1])).fields[0].format).toBe("binary");
    await pool.end();
  });

  test("looking for one ledger, there or not, does not fetch all the others", async () => {
    const url = await cluster.database();
    await (await open(url, { name: "tenant" })).close();
    await sql(
      url,
      "INSERT INTO reliance_ledgers (key, name, identity) SELECT n, to_json(n::text), n FROM generate_series(1, 5000) n",
    );
    const pool = new pg.Pool({ connectionString: url });
    let rows = 0;
    pool.on("connect", (client) => client.connection.on("dataRow", () => rows++));
    await (await open("postgres://", { pool, name: "tenant", create: false })).close();
    await expect(open("postgres://", { pool, name: "tenatn", create: false })).rejects.toThrow('mean "tenant"?');
    expect(rows).toBeLessThan(500);
    expect(await ledgers("postgres://", { pool })).toHaveLength(5001);
    expect(rows).toBeGreaterThan(5000);
    await pool.end();
  });

  test("a ledger that is locked holds up its own writers, and no other ledger's", async () => {
    const location = await cluster.database();
    const [held, free] = [await opened(location, { name: "held" }), await opened(location, { name: "free" })];
    await held.record(note("a"));
    const rival = new pg.Client(location);
    await rival.connect();
    await rival.query("SELECT pg_advisory_lock('reliance_history'::regclass::integer, 1)");
    const waiting = held.retract("a");
    await free.record(note("a"));
    await free.redact("a");
    expect(await Promise.race([waiting, sleep(100, "waiting")])).toBe("waiting");
    expect(held.get("a").status).toBe("valid");
    await rival.end();
    expect(await waiting).toMatchObject({ seq: 2 });
  });

  test("leases and times go by the database's clock, whatever this machine's do", async () => {
    const location = await cluster.database();
    const [holder, rival] = [await opened(location), await opened(location)];
    await holder.record(note("job"));
    await holder.claim("job", { leaseMs: 600_000 });
    await rival.sync();
    await rival.record(note("a"));

    const HOUR = 3_600_000;
    const [realMs, monotonic] = [Date.now(), performance.now.bind(performance)];
    onTestFinished(() => void vi.restoreAllMocks());
    vi.spyOn(Date, "now").mockReturnValue(realMs + HOUR);
    vi.spyOn(performance, "now").mockImplementation(() => monotonic() + HOUR);
    await expect(rival.claim("job")).rejects.toMatchObject({ code: "lease" });
    await rival.record(note("b"));
    expect(() => rival.whatIf([{ op: "claim", id: "job" }])).toThrow("has claimed");
    expect(Math.abs(Date.parse(rival.get("b").provenance.time) - realMs)).toBeLessThan(60_000);
  });

  test("a subscriber is told by NOTIFY, and catches up after it loses its connection", async () => {
    const location = await cluster.database();
    const [reader, writer] = [await opened(location), await opened(location)];
    const heard: number[] = [];
    const listening = () =>
      sql(location, "SELECT FROM pg_stat_activity WHERE query = 'LISTEN reliance' AND state = 'idle'");
    // With the slow poll stopped, only a notice can wake it.
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const until = async (check) => {
      while (!(await check())) await sleep(10);
    };
    reader.subscribe(({ seq }) => heard.push(seq));
    await until(async () => (await listening()).length === 1);
    for (const id of ["a", "b"]) {
      const { seq } = await writer.record(note(id));
      await until(() => heard.includes(seq));
    }
    await cutOthers(location);
    await writer.record(note("c"));
    await until(() => vi.advanceTimersByTime(2000) && heard.includes(3));
    await until(async () => (await listening()).length === 1);
    await writer.record(note("d"));
    await until(() => heard.includes(4));
    expect(heard).toEqual([1, 2, 3, 4]);
  });

  test.each([
    ["the reply to a one-trip commit", "server", /INSERT 0 1/, 2],
    ["the reply to a COMMIT", "server", /COMMIT/, 0],
    ["a one-trip commit", "client", /"spent"/, 2],
    ["a COMMIT", "client", /COMMIT\0/, 0],
  ] as const)("when %s is lost, the write happens once", async (_, from, pattern, earlier) => {
    const line = await proxy(await cluster.database());
    const ledger = await open(line.url);
    for (let at = 0; at < earlier; at++) await ledger.record(note(`${at}`));
    const heard: number[] = [];
    ledger.subscribe(({ seq }) => heard.push(seq));
    line.cutAt(from, pattern);
    expect(await ledger.spend("usd", 1)).toMatchObject({ seq: earlier + 1 });
    expect([line.cuts(), heard]).toEqual([1, [earlier + 1]]);
    expect(await ledger.history("usd")).toHaveLength(1);
    await ledger.close();
  });

  test("a write that the server has no room for changes nothing, and is not tried again", async () => {
    const location = await cluster.database();
    const ledger = await opened(location);
    await sql(
      location,
      `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
      CREATE TRIGGER no_room BEFORE INSERT ON reliance_history EXECUTE FUNCTION no_room()`,
    );
    await expect(ledger.record(note("a"))).rejects.toThrow("disk is full. Nothing was written.");
    expect(ledger.items()).toEqual([]);
    await sql(location, "DROP FUNCTION no_room CASCADE");
    expect(await ledger.record(note("a"))).toMatchObject({ seq: 1 });
  });

  test("a role that may only read and write the tables can do everything, at any default isolation", async () => {
    const location = await cluster.database();
    await opened(location);
    const [{ current_schema: schema }] = await sql(location, "SELECT current_schema");
    await sql(
      location,
      `CREATE ROLE worker LOGIN PASSWORD '${PASSWORD}'; ALTER ROLE worker SET default_transaction_isolation = serializable;
      GRANT USAGE ON SCHEMA ${schema} TO worker; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ${schema} TO worker`,
    );
    const workers = await Promise.all(
      [1, 2, 3].map(() => opened(location.replace("owner", "worker"), { name: "new" })),
    );
    await Promise.all(workers.flatMap((ledger) => Array.from({ length: 10 }, () => ledger.spend("usd", 1))));
    await workers[0].record(note("a"));
    expect(await workers[1].search("a")).toHaveLength(1);
    expect(await workers[2].redact("a")).toMatchObject({ seq: 32 });
  });

  test("a write that outwaits a lost server says that it may have happened, and the handle recovers", async () => {
    const line = await proxy(await cluster.database());
    const store = await (await connect(line.url, { synchronous: "full" })).store("default");
    let nowMs = 0;
    const clock = { ...SYSTEM_CLOCK, now: () => nowMs };
    const ledger = await openOn(store, clock, { actor: { name: "user", authority: "user" } });
    line.cutAt("server", /COMMIT/);
    const write = store.write;
    store.write = (turn) => {
      store.write = () => {
        nowMs += 61_000;
        return Promise.reject(new Interrupted("Still down."));
      };
      return write(turn);
    };
    await expect(ledger.record(note("a"))).rejects.toThrow("Still down. The write may have happened");
    await ledger.sync();
    expect(ledger.get("a").status).toBe("valid");
    await ledger.close();
  });

  test("a handle that is ahead of a restored database leaves no gap", async () => {
    const location = await cluster.database();
    const ledger = await opened(location);
    for (const id of ["a", "b"]) await ledger.record(note(id));
    await tamper(location, "DELETE FROM history WHERE seq = 2");
    await expect(ledger.record(note("c"))).rejects.toThrow("Open it again");
    expect((await opened(location)).seq).toBe(1);
  });

  test("an idle handle outlives its connections, and does not keep its process alive", async () => {
    const script = `
      import { open } from "./dist/index.js";
      import { sql } from "./test/support/cluster.mjs";
      const url = process.argv[1];
      const ledger = await open(url);
      await sql(url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'reliance-graph'");
      console.log((await ledger.spend("usd", 1)).seq);
      setTimeout(() => process.exit(3), 5000).unref();`;
    const args = ["--input-type=module", "-e", script, await cluster.database()];
    expect(spawnSync(process.execPath, args, { encoding: "utf8", timeout: 100_000 })).toMatchObject({
      status: 0,
      stdout: "1\n",
      stderr: "",
    });
  });
});
