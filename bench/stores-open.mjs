// Opening a large ledger from its snapshot, beside replaying its history. Each step has a process of its own.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { open } from "../dist/index.js";
import { generatedGraph, load } from "./support/graphs.mjs";
import { count, duration, megabytes, printTable, ratio } from "./support/table.mjs";

const STEPS = {
  async fill(file, items) {
    const ledger = await open(file, { synchronous: "off" });
    await load(ledger, generatedGraph(Array(items / 1000).fill(1000)), 10_000);
    await ledger.close();
    return {};
  },
  async open(file) {
    const start = performance.now();
    const ledger = await open(file);
    const ms = performance.now() - start;
    const answer = ledger.whatIf([{ op: "retract", id: "item-0" }]).reopened.join();
    return { ms, answer, peak: process.resourceUsage().maxRSS * 1024 };
  },
};

function step(...args) {
  return JSON.parse(
    execFileSync(process.execPath, [import.meta.filename, ...args], { stdio: ["ignore", "pipe", "inherit"] }),
  );
}

function measure(items) {
  const folder = mkdtempSync(join(tmpdir(), "reliance-bench-"));
  const file = join(folder, "ledger.db");
  try {
    step("fill", file, items);
    const [saved] = [1, 2, 3].map(() => step("open", file)).sort((a, b) => a.ms - b.ms);
    const db = new Database(file);
    const size = (column, table) => db.prepare(`SELECT sum(octet_length(${column})) FROM ${table}`).pluck().get();
    const sizes = { History: megabytes(size("body", "history")), Snapshot: megabytes(size("bytes", "snapshots")) };
    db.exec("DELETE FROM snapshots").close();
    const replayed = step("open", file);
    if (!saved.answer || saved.answer !== replayed.answer) throw new Error("The snapshot and the replay disagree.");
    return {
      Items: count(items),
      ...sizes,
      Replay: duration(replayed.ms),
      "From the snapshot": duration(saved.ms),
      "Its peak memory": megabytes(saved.peak),
      "Faster (target: 5×)": ratio(replayed.ms / saved.ms),
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const [name, ...args] = process.argv.slice(2);
if (name) console.log(JSON.stringify(await STEPS[name](...args)));
else printTable([100_000, 1_000_000].map(measure));
