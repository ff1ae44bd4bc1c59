// What a new process pays for one small write, beside what else the ledger holds, and what idle subscribers cost.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "../dist/index.js";
import { generatedGraph, load } from "./support/graphs.mjs";
import { cpuMs, peakBytes, runSteps, withFolder } from "./support/processes.mjs";
import { duration, megabytes, printTable, ratio } from "./support/table.mjs";
import { median, timed } from "./support/timing.mjs";

const RUNS = 15;
const DIST = join(import.meta.dirname, "../dist");
const node = (...args) => execFileSync(process.execPath, args, { env: {}, encoding: "utf8" });

/** Words of uneven frequency, which deflate about as well as prose. */
function prose() {
  const pool = Array.from({ length: 400_000 }, () => `${Math.floor(20_000 ** Math.random()).toString(36)}ing`).join(
    " ",
  );
  return (length) => pool.substr(Math.random() * 2e6, length);
}

async function inBatches(ledger, length, command) {
  for (let from = 0; from < length; from += 100) {
    await ledger.apply(Array.from({ length: 100 }, (_, at) => command(from + at)));
  }
}

const FILLS = {
  "nothing else": () => {},
  "8,000 texts of 20 KB": (ledger, text = prose()) =>
    inBatches(ledger, 8000, (at) => ({ op: "record", id: `${at}`, kind: "artifact", text: text(20_000) })),
  "10,000 versions of 5 KB": (ledger, text = prose()) =>
    inBatches(ledger, 10_000, () => ({ op: "revise", id: "document", text: text(5000) })),
  "12,000 versions of 50 KB": (ledger, text = prose()) =>
    inBatches(ledger, 12_000, () => ({ op: "revise", id: "document", text: text(50_000) })),
};

const step = await runSteps(import.meta.filename, {
  async fill(file, name) {
    const ledger = await open(file, { synchronous: "off" });
    await ledger.record({ id: "document", kind: "artifact", text: "" });
    await FILLS[name](ledger);
    await ledger.close();
    return { peak: peakBytes() };
  },
  async graph(file, items) {
    const [ledger, graph] = [await open(file, { synchronous: "off" }), generatedGraph(Array(items / 100).fill(100))];
    await load(ledger, graph, 10_000);
    await ledger.close();
    return graph.roots.slice(0, RUNS).map((root) => graph.ids[root]);
  },
  async write(file) {
    const before = cpuMs();
    const ledger = await open(file);
    await ledger.revise("document", { text: `${Math.random()}` });
    await ledger.close();
    return { ms: cpuMs() - before, peak: peakBytes() };
  },
  async subscribe(folder, files) {
    const ledgers = [];
    for (let at = 0; at < 1000; at++) {
      ledgers.push(await open(join(folder, `${files}-${at % files}.db`), { name: `${at}`, synchronous: "off" }));
    }
    for (const ledger of ledgers) ledger.subscribe(() => {});
    globalThis.gc();
    await sleep(3000);
    const before = cpuMs();
    const share = await timed(() => sleep(5000)).then((ms) => (cpuMs() - before) / ms);
    await Promise.all(ledgers.map((ledger) => ledger.close()));
    return share;
  },
});

/** The results of each piece of work. They take turns, so that they meet the same load. */
async function inTurns(works) {
  const results = works.map(() => []);
  for (let run = 0; run < RUNS; run++) for (const [at, work] of works.entries()) results[at].push(await work(run));
  return results;
}

async function content(folder) {
  const names = Object.keys(FILLS);
  const files = names.map((_, at) => join(folder, `content-${at}.db`));
  const fills = names.map((name, at) => step("fill", files[at], name));
  const results = await inTurns(files.map((file) => () => step("write", file)));
  const ms = results.map((runs) => median(runs.map(({ ms }) => ms)));
  printTable(
    names.map((name, at) => ({
      "Open, revise and close, beside": name,
      Database: megabytes(statSync(files[at]).size),
      "CPU time": duration(ms[at]),
      Ratio: ratio(ms[at] / ms[0]),
      "Peak resident": megabytes(median(results[at].map(({ peak }) => peak))),
      "Peak of the process that wrote it all": megabytes(fills[at].peak),
    })),
  );
}

async function compare(name, works) {
  const [base, ours] = (await inTurns(works.map((work) => (run) => timed(() => work(run))))).map(median);
  printTable([
    {
      "A whole process": name,
      Time: duration(ours),
      Against: duration(base),
      Ratio: ratio(ours / base),
    },
  ]);
}

const PARTS = {
  content,
  import: () =>
    compare("importing the library, against `node -e 0`", [() => node("-e", "0"), () => node(join(DIST, "index.js"))]),
  revise(folder) {
    const works = [10_000, 1_000_000].map((items) => {
      const file = join(folder, `${items}.db`);
      const roots = step("graph", file, items);
      return (run) => {
        const output = node(join(DIST, "bin/reliance.js"), "revise", roots[run], "--text", "Changed.", "--db", file);
        if (!/reopened \(99\)/i.test(output)) throw new Error("Wrong repair.");
      };
    });
    return compare("`reliance revise` on 1,000,000 items, against 10,000", works);
  },
  idle: (folder) =>
    printTable(
      [1, 1000].map((files) => ({
        "1,000 idle subscribed ledgers": files === 1 ? "in one file" : "in a file each",
        "Share of a core": `${(100 * step("subscribe", folder, files)).toFixed(1)}%`,
      })),
    ),
};

const named = process.argv.slice(2);
for (const part of named.length > 0 ? named : Object.keys(PARTS)) await withFolder(PARTS[part]);
