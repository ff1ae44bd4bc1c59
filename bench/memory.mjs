// What a million short items with four million edges take. Each case has a process to itself.
import { equal } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "../dist/index.js";
import { duration, megabytes, printTable } from "./support/table.mjs";

const ITEMS = 1_000_000;
const BATCH = 10_000;

/** Made as it is needed, so that the input is no part of what is measured. */
function command(node) {
  const members = node < 4 ? [] : [node - 1, node >> 1, node >> 2, Math.floor(node * 0.9) - 1];
  const reliesOn = members.map((member) => `item-${member}`);
  return { op: "record", id: `item-${node}`, kind: "artifact", text: `The text of item ${node}`, reliesOn };
}

async function measure(location) {
  const start = performance.now();
  const ledger = await open(location);
  for (let from = ledger.seq * BATCH; from < ITEMS; from += BATCH) {
    await ledger.apply(Array.from({ length: BATCH }, (_, at) => command(from + at)));
  }
  const ms = performance.now() - start;
  equal((await ledger.retract(`item-${ITEMS - 11}`)).reopened.length, 10);
  await ledger.confirm(`item-${ITEMS - 11}`);
  globalThis.gc();
  // Buffers are freed on another thread.
  await sleep(200);
  const { heapUsed, external, rss } = process.memoryUsage();
  const peak = process.resourceUsage().maxRSS * 1024;
  await ledger.close();
  return {
    Time: duration(ms),
    "Heap and buffers": megabytes(heapUsed + external),
    Resident: megabytes(rss),
    "Peak resident": megabytes(peak),
  };
}

function inChild(location) {
  return JSON.parse(execFileSync(process.execPath, ["--expose-gc", import.meta.filename, location]));
}

if (process.argv[2]) console.log(JSON.stringify(await measure(process.argv[2])));
else {
  const folder = mkdtempSync(join(tmpdir(), "reliance-bench-"));
  try {
    printTable([
      { Ledger: "Written in memory, history included", ...inChild(":memory:") },
      { Ledger: "Written to SQLite", ...inChild(join(folder, "ledger.db")) },
      { Ledger: "Opened again from SQLite", ...inChild(join(folder, "ledger.db")) },
    ]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
