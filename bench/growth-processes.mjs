// What a new process pays for one small write, beside what else the ledger holds, and what idle subscribers cost.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { open } from "../dist/index.js";
import { cpuMs, peakBytes, processTimed, runSteps, withFolder } from "./support/processes.mjs";
import { prose } from "./support/prose.mjs";
import { duration, megabytes, printTable, ratio } from "./support/table.mjs";
import { inTurns, median, timed } from "./support/timing.mjs";

const RUNS = 7;
const LIBRARY = join(import.meta.dirname, "../dist/index.js");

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

async function content(folder) {
  const names = Object.keys(FILLS);
  const files = names.map((_, at) => join(folder, `content-${at}.db`));
  const fills = names.map((name, at) => step("fill", files[at], name));
  const results = await inTurns(
    RUNS,
    files.map((file) => () => step("write", file)),
  );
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

/** Whole processes, by their CPU time. `open` loads what the import does not, so the last row is what most programs pay. */
async function importing(folder) {
  const program = join(folder, "write.mjs");
  writeFileSync(
    program,
    `import { open } from ${JSON.stringify(pathToFileURL(LIBRARY))};
    const ledger = await open(${JSON.stringify(join(folder, "ledger.db"))});
    await ledger.record({ kind: "observation", text: "Seen." });
    await ledger.close();`,
  );
  const ways = { "`node -e 0`": ["-e", "0"], "Importing the library": [LIBRARY], "Import, open and write": [program] };
  const works = Object.values(ways).map((args) => () => processTimed(args).ms);
  const times = (await inTurns(3 * RUNS, works)).map(median);
  printTable(
    Object.keys(ways).map((name, at) => ({
      Process: name,
      Time: duration(times[at]),
      Ratio: ratio(times[at] / times[0]),
    })),
  );
}

const PARTS = {
  content,
  importing,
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
