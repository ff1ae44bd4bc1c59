// The same work on node:sqlite and on better-sqlite3, in turns. It needs a Node that can load both.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasBuiltin } from "../dist/core/history/sqlite/drivers/builtin.js";
import { open } from "../dist/index.js";
import { duration, printTable, ratio } from "./support/table.mjs";
import { median } from "./support/timing.mjs";

const ROUNDS = 5;
const note = (id) => ({ id: `note-${id}`, kind: "observation", text: `A note on topic ${id}` });

/** Processor time, since both drivers wait for the same disk. */
async function processorMs(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

async function measure(file) {
  let ledger;
  const jobs = {
    "Load the driver, and create a ledger": async () => {
      ledger = await open(file);
    },
    "2,000 single writes": async () => {
      for (let id = 0; id < 2000; id++) await ledger.record(note(id));
    },
    "The first search, which builds the index": () => ledger.search("topic"),
    "Export the history": async () => {
      for await (const _ of ledger.export());
    },
  };
  const times = {};
  for (const [name, job] of Object.entries(jobs)) times[name] = await processorMs(job);
  await ledger.close();
  return times;
}

function compare(folder) {
  const rounds = Array.from({ length: ROUNDS }, (_, round) =>
    ["", "better-sqlite3"].map((RELIANCE_SQLITE) => {
      const args = [import.meta.filename, join(folder, `${round}${RELIANCE_SQLITE}.db`)];
      return JSON.parse(execFileSync(process.execPath, args, { env: { RELIANCE_SQLITE } }));
    }),
  );
  return Object.keys(rounds[0][0]).map((Job) => {
    const [builtin, addon] = [0, 1].map((side) => median(rounds.map((round) => round[side][Job])));
    return { Job, "node:sqlite": duration(builtin), "better-sqlite3": duration(addon), Ratio: ratio(builtin / addon) };
  });
}

if (process.argv[2]) console.log(JSON.stringify(await measure(process.argv[2])));
else if (!hasBuiltin(process.versions.node)) console.log("This Node has only one driver. Run it on Node 24.");
else {
  const folder = mkdtempSync(join(tmpdir(), "reliance-drivers-"));
  try {
    printTable(compare(folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
