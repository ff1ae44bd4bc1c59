// One SQLite ledger of ten million items, beside smaller ones. It needs 5 GB of disk and of memory, and ten minutes.
import { equal } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../dist/history/connect.js";
import { open } from "../dist/index.js";
import { generatedGraph, load } from "./support/graphs.mjs";
import { cpuMs, longestStall, peakBytes, runSteps, withFolder } from "./support/processes.mjs";
import { count, duration, megabytes, printTable } from "./support/table.mjs";
import { cpuTimed, median } from "./support/timing.mjs";

const BATCH = 10_000;
/** Each transaction records a hundred projects of a hundred items. */
const graph = generatedGraph(Array(BATCH / 100).fill(100));

/** One real transaction, again and again under other ids. That is many times quicker than deciding each. */
async function* historyOf(items) {
  const pattern = await open(":memory:");
  await load(pattern, graph);
  const text = JSON.stringify((await pattern.history())[0]);
  for (let seq = 1; seq <= items / BATCH; seq++) {
    yield { ...JSON.parse(text.replaceAll("item-", `${seq}-`)), seq, id: randomUUID() };
  }
}

const step = await runSteps(import.meta.filename, {
  async fill(file, items) {
    const database = await connect(file, { synchronous: "off" });
    await database.fill("default", randomUUID(), historyOf(items));
    await database.close();
    return {};
  },
  async replay(file) {
    await (await open(file)).close();
    return { ms: cpuMs(), peak: peakBytes() };
  },
  async repair(file, items) {
    const [start, before] = [performance.now(), cpuMs()];
    const ledger = await open(file);
    const [openMs, openCpuMs] = [performance.now() - start, cpuMs() - before];
    const times = [];
    for (const root of graph.roots.slice(0, 21)) {
      const id = `${Math.ceil(Math.random() * (items / BATCH))}-${root}`;
      times.push(await cpuTimed(async () => equal((await ledger.retract(id)).reopened.length, 99)));
      await ledger.confirm(id);
    }
    await ledger.close();
    return { openMs, openCpuMs, firstMs: times[0], laterMs: median(times), peak: peakBytes() };
  },
  async snapshot(file) {
    const ledger = await open(file);
    for (let batch = 0; batch < 2; batch++) {
      await ledger.apply(graph.ids.map(() => ({ op: "record", kind: "observation", text: randomUUID() })));
    }
    return { ms: await longestStall(() => ledger.close()), peak: peakBytes() };
  },
});

function measure(folder, items) {
  const file = join(folder, "ledger.db");
  step("fill", file, items);
  const replayed = step("replay", file);
  const sizes = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)).blocks * 512);
  const runs = [1, 2, 3].map(() => step("repair", file, items));
  const middle = (key) => median(runs.map((run) => run[key]));
  const saved = step("snapshot", file);
  return {
    Items: count(items),
    "On disk": megabytes(sizes.reduce((sum, size) => sum + size)),
    "Opening (CPU time)": `${duration(middle("openMs"))} (${duration(middle("openCpuMs"))})`,
    "Reopening 99: first, later": `${duration(middle("firstMs"))}, ${duration(middle("laterMs"))}`,
    "Peak resident": megabytes(middle("peak")),
    "Saving a snapshot: longest stall, peak": `${duration(saved.ms)}, ${megabytes(saved.peak)}`,
    "Opening without one: CPU time, peak": `${duration(replayed.ms)}, ${megabytes(replayed.peak)}`,
  };
}

const rows = [];
for (const items of [100_000, 1_000_000, 10_000_000]) rows.push(await withFolder((folder) => measure(folder, items)));
printTable(rows);
