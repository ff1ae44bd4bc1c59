// PostgreSQL: a step beside DBOS's, the memory that content takes, and a service with a million ledgers.
import { equal } from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { open } from "../dist/index.js";
import { BINARIES, sql, startCluster } from "../test/support/cluster.mjs";
import { cpuMs, peakBytes, runSteps } from "./support/processes.mjs";
import { prose } from "./support/prose.mjs";
import { count, duration, megabytes, printTable, ratio } from "./support/table.mjs";
import { inTurns, median, timed } from "./support/timing.mjs";

const step = await runSteps(import.meta.filename, {
  async fill(url, texts) {
    const [ledger, text] = [await open(url), prose()];
    for (let from = 0; from < texts; from += 100) {
      await ledger.apply(Array.from({ length: 100 }, () => ({ op: "record", kind: "artifact", text: text(20_000) })));
    }
    await ledger.close();
    return {};
  },
  async write(url) {
    const before = cpuMs();
    const ledger = await open(url);
    await ledger.record({ kind: "observation", text: "Seen." });
    await ledger.close();
    return { ms: cpuMs() - before, peak: peakBytes() };
  },
});

/** The time that passes, and this process's CPU time, for each of `times` things that `work` does. */
async function costOf(times, work) {
  const before = cpuMs();
  const ms = await timed(work);
  return { ms: ms / times, cpuMs: (cpuMs() - before) / times };
}

/**
 * On each side a step takes the last result, returns the next, and is committed before the next begins.
 * Ours commits a lease and then the result, so the last row is the least that it could take.
 */
async function steps(cluster) {
  const [STEPS, url] = [200, await cluster.database()];
  const { DBOS } = await import("@dbos-inc/dbos-sdk");
  const after = ({ n }) => ({ n: n + 1, note: "x".repeat(180) });
  const workflow = DBOS.registerWorkflow(
    async () => {
      let last = { n: 0 };
      for (let at = 0; at < STEPS; at++) last = await DBOS.runStep(async () => after(last), { name: "step" });
      equal(last.n, STEPS);
    },
    { name: "steps" },
  );
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: url, logLevel: "error" });
  await DBOS.launch();
  const ledger = await open(url);
  async function script(run, optionsAt) {
    let last = await ledger.derive(`${run}/start`, () => ({ n: 0 }));
    for (let at = 1; at <= STEPS; at++)
      last = await ledger.derive(`${run}/${at}`, (use) => after(use(last).data), optionsAt(at));
    equal(last.data.n, STEPS);
  }
  const client = new pg.Client(url);
  await client.connect();
  await client.query("CREATE TABLE bare (seq serial PRIMARY KEY, body text)");
  const insert = { name: "insert", text: "INSERT INTO bare (body) VALUES ($1)", values: ["x".repeat(450)] };
  async function inserts() {
    for (let at = 0; at < 2 * STEPS; at++) await client.query(insert);
  }
  const results = await inTurns(15, [
    (run) => costOf(STEPS, () => script(`given-${run}`, (at) => ({ inputs: at }))),
    (run) => costOf(STEPS, () => script(`read-${run}`, () => ({}))),
    () => costOf(STEPS, workflow),
    () => costOf(STEPS, inserts),
  ]);
  await Promise.all([ledger.close(), DBOS.shutdown(), client.end()]);
  const against = (runs, key) => {
    const ratios = runs.map((run, at) => run[key] / results[0][at][key]).sort((a, b) => a - b);
    const range = `${ratio(ratios[0])} to ${ratio(ratios.at(-1))}`;
    return `${duration(median(runs.map((run) => run[key])))} (${ratio(median(ratios))}; ${range})`;
  };
  printTable(
    ["`derive` with `inputs`", "`derive`, with its closure read", "DBOS `runStep`", "Two bare inserts"].map(
      (name, at) => ({
        "One step": name,
        Time: against(results[at], "ms"),
        "The client's CPU time": against(results[at], "cpuMs"),
      }),
    ),
  );
}

async function content(cluster) {
  const [sizes, urls] = [
    [0, 8000],
    [await cluster.database(), await cluster.database()],
  ];
  for (const [at, url] of urls.entries()) step("fill", url, sizes[at]);
  const results = await inTurns(
    3,
    urls.map((url) => () => step("write", url)),
  );
  printTable(
    results.map((runs, at) => ({
      "Open, record and close, beside": `${count(sizes[at])} texts of 20 KB`,
      "The client's CPU time": duration(median(runs.map(({ ms }) => ms))),
      "Peak resident": megabytes(median(runs.map(({ peak }) => peak))),
    })),
  );
}

/** One real ledger of ten items, which the server copies under other names and identities. */
async function tenants(cluster, ledgers) {
  const url = await cluster.database();
  const first = await open(url, { name: "1" });
  const work = Array.from({ length: 9 }, (_, at) => ({ id: `work-${at}`, kind: "artifact", reliesOn: ["rule"] }));
  await first.apply([{ id: "rule", kind: "instruction" }, ...work].map((it) => ({ op: "record", text: "A.", ...it })));
  await first.close();
  await sql(
    url,
    `INSERT INTO reliance_ledgers (key, name, identity)
      SELECT encode(sha256(name::bytea), 'hex'), name, gen_random_uuid()
      FROM generate_series(2, ${ledgers}) n, concat('"', n, '"') name;
    INSERT INTO reliance_history SELECT l.ledger, seq, part, parts, format, checksum, body
      FROM reliance_ledgers l, reliance_history WHERE l.ledger > 1;
    ANALYZE reliance_ledgers, reliance_history`,
  );
  const size =
    "SELECT pg_total_relation_size('reliance_ledgers') + pg_total_relation_size('reliance_history') AS bytes";
  const [{ bytes }] = await sql(url, size);
  const pool = new pg.Pool({ connectionString: url, max: 10 });
  let turn = 0;
  // A stride that meets no ledger twice.
  const next = () => open("postgres://", { name: `${1 + ((++turn * 7919) % ledgers)}`, pool, create: false });
  return { ledgers, bytes, pool, next };
}

async function service(cluster) {
  const services = [await tenants(cluster, 10_000), await tenants(cluster, 1_000_000)];
  const request = async ({ next }) => {
    const ledger = await next();
    equal((await ledger.revise("rule", { text: "B." })).reopened.length, 9);
    await ledger.close();
  };
  const results = await inTurns(
    301,
    services.map((each) => () => costOf(1, () => request(each))),
  );
  const times = results.map((runs) => median(runs.map(({ ms }) => ms)));
  printTable(
    services.map(({ ledgers, bytes }, at) => ({
      Ledgers: count(ledgers),
      "On disk": megabytes(bytes),
      "Open, revise and close": `${duration(times[at])} (${ratio(times[at] / times[0])})`,
      "The client's CPU time": duration(median(results[at].map(({ cpuMs }) => cpuMs))),
    })),
  );

  const held = () => {
    globalThis.gc();
    return process.memoryUsage().heapUsed + process.memoryUsage().external;
  };
  const before = held();
  const ledgers = await Promise.all(Array.from({ length: 1000 }, services[1].next));
  for (const ledger of ledgers) ledger.subscribe(() => {});
  await sleep(10_000);
  const bytes = held() - before;
  const idle = await costOf(1, () => sleep(10_000));
  printTable([
    {
      "1,000 of them, open and subscribed: memory": megabytes(bytes),
      "The client's share of a core, idle": `${((100 * idle.cpuMs) / idle.ms).toFixed(1)}%`,
    },
  ]);
  await Promise.all(ledgers.map((ledger) => ledger.close()));
  for (const { pool } of services) await pool.end();
}

const PARTS = { steps, content, service };

if (BINARIES) {
  const [cluster, named] = [await startCluster(), process.argv.slice(2)];
  try {
    for (const part of named.length > 0 ? named : Object.keys(PARTS)) await PARTS[part](cluster);
  } finally {
    await cluster.remove();
  }
} else console.log("Skipped: PostgreSQL's server is not installed.\n");
