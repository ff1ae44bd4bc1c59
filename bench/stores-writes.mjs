// Single durable writes, beside bare inserts of a row of the same size, on the same store with the same settings.
// Each writer is a process that writes as fast as it can. Each ratio is the median of five rounds' ratios, after a warm-up.
// The last table sets eight writers on one PostgreSQL ledger against one, in turns. Name `rivals` to run only that.
import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import pg from "pg";
import { open } from "../dist/index.js";
import { BINARIES, sql, startCluster } from "../test/support/cluster.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { inTurns, median, timed } from "./support/timing.mjs";

const ROUNDS = 5;
/** For each writer. V8 takes some thousands of writes to compile a process, and many processes share the cores. */
const WARM_UP_MS = 3000;
const ROUND_MS = 1000;
const TABLE = "CREATE TABLE IF NOT EXISTS bare (writer text, seq bigint, body text, PRIMARY KEY (writer, seq))";
const BODY = "x".repeat(290);

/** Each gives a function that makes write number `seq`. */
const WRITERS = {
  async ledger(location, name) {
    const ledger = await open(location, { name });
    const [root, prefix] = ["root", randomUUID().slice(0, 8)];
    await ledger.record({ id: root, kind: "assumption", text: "The ground." });
    return (seq) =>
      ledger.record({ id: `${prefix}-${seq}`, kind: "observation", text: `Note ${seq}`, reliesOn: [root] });
  },
  async bare(location, name) {
    if (location.startsWith("postgres:")) {
      const client = new pg.Client(location);
      await client.connect();
      return (seq) =>
        client.query({ name: "insert", text: "INSERT INTO bare VALUES ($1, $2, $3)", values: [name, seq, BODY] });
    }
    const db = new Database(`${location}.bare`).exec(
      `PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 4000; PRAGMA synchronous = FULL; ${TABLE}`,
    );
    const insert = db.prepare("INSERT INTO bare VALUES (?, ?, ?)");
    return (seq) => insert.run(name, seq, BODY);
  },
};

async function serve(kind, location, name) {
  const write = await WRITERS[kind](location, name);
  let seq = 0;
  process.on("disconnect", () => process.exit());
  process.on("message", async (forMs) => {
    const [first, start] = [seq, performance.now()];
    let longestMs = 0;
    while (performance.now() - start < forMs) longestMs = Math.max(longestMs, await timed(() => write(++seq)));
    process.send({ writes: seq - first, ms: performance.now() - start, longestMs });
  });
  process.send("ready");
}

const replies = (children) => Promise.all(children.map(async (child) => (await once(child, "message"))[0]));
const writesOf = (runs) => runs.reduce((sum, { writes }) => sum + writes, 0);
/** Writes a second, until the last writer has ended. */
const total = (runs) => (1000 * writesOf(runs)) / Math.max(...runs.map(({ ms }) => ms));
const stop = (children) => Promise.all(children.map((child) => child.kill() && once(child, "exit")));

async function start(kind, location, names) {
  const children = names.map((name) => fork(import.meta.filename, [kind, location, name]));
  await replies(children);
  return children;
}

function round(children, forMs = ROUND_MS) {
  for (const child of children) child.send(forMs);
  return replies(children);
}

/** The two take turns, so that they meet the same disk and the same neighbours. */
async function compare(label, location, ledgerNames) {
  const ours = await start("ledger", location, ledgerNames);
  const bare = await start(
    "bare",
    location,
    ledgerNames.map(() => randomUUID().slice(0, 8)),
  );
  const measure = async () => {
    const rounds = [];
    for (let at = 0; at < ROUNDS; at++) rounds.push({ ours: await round(ours), bare: await round(bare) });
    return rounds;
  };
  const cold = await measure();
  await round(ours, WARM_UP_MS * ledgerNames.length);
  await round(bare, WARM_UP_MS * ledgerNames.length);
  const rounds = await measure();
  const ratioIn = (some) => ratio(median(some.map(({ ours, bare }) => total(ours) / total(bare))));
  await stop([...ours, ...bare]);
  return {
    Writers: label,
    "Bare inserts/s": count(Math.round(median(rounds.map(({ bare }) => total(bare))))),
    "Writes/s": count(Math.round(median(rounds.map(({ ours }) => total(ours))))),
    Ratio: ratioIn(rounds),
    "In the first 5 s": ratioIn(cold),
  };
}

async function rivals(url) {
  const teams = [await start("ledger", url, ["alone"]), await start("ledger", url, Array(8).fill("shared"))];
  for (const team of teams) await round(team, WARM_UP_MS * team.length);
  const results = await inTurns(
    ROUNDS,
    teams.map((team) => () => round(team)),
  );
  await stop(teams.flat());
  return results.map((rounds) => {
    const shares = rounds[0].map((_, at) => writesOf(rounds.map((runs) => runs[at])));
    return {
      "Writers on one PostgreSQL ledger": shares.length,
      "Writes/s": count(Math.round(median(rounds.map(total)))),
      Ratio: ratio(median(rounds.map((runs, at) => total(runs) / total(results[0][at])))),
      "Least share": `${Math.round((100 * Math.min(...shares)) / writesOf(rounds.flat()))}%`,
      "Slowest write": duration(Math.max(...rounds.flat().map(({ longestMs }) => longestMs))),
    };
  });
}

async function main() {
  const folder = mkdtempSync(join(tmpdir(), "reliance-bench-"));
  const cluster = BINARIES && (await startCluster());
  try {
    const url = await cluster?.database();
    if (url) await sql(url, TABLE);
    else console.log("Skipped: PostgreSQL's server is not installed.\n");
    if (process.argv[2] !== "rivals") {
      const rows = [await compare("SQLite, 1", join(folder, "one.db"), ["one"])];
      if (url) rows.push(await compare("PostgreSQL, 1", url, ["one"]));
      if (url) rows.push(await compare("PostgreSQL, 8 on 8 ledgers", url, [..."abcdefgh"]));
      printTable(rows);
    }
    if (url) printTable(await rivals(url));
  } finally {
    rmSync(folder, { recursive: true });
    await cluster?.remove();
  }
}

await (process.send ? serve(...process.argv.slice(2)) : main());
