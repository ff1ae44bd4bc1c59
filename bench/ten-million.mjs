// One SQLite ledger of ten million items, beside smaller ones. It needs 5 GB of disk and of memory, and ten minutes.
// Times are CPU time. `node bench/ten-million.mjs FOLDER [ITEMS...]` keeps its ledgers there for the next run.
import { equal, match } from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { connect } from "../dist/core/history/connect.js";
import { open } from "../dist/index.js";
import { generatedGraph, load } from "./support/graphs.mjs";
import { cpuMs, longestStall, peakBytes, processTimed, runSteps, withFolder } from "./support/processes.mjs";
import { count, duration, megabytes, printTable, ratio } from "./support/table.mjs";
import { cpuTimed, inTurns, median } from "./support/timing.mjs";

const BIN = join(import.meta.dirname, "../dist/bin/reliance.js");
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
    mkdirSync(dirname(file), { recursive: true });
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
    const before = cpuMs();
    const ledger = await open(file);
    const openMs = cpuMs() - before;
    const times = [];
    for (const root of graph.roots.slice(0, 21)) {
      const id = `${Math.ceil(Math.random() * (items / BATCH))}-${root}`;
      times.push(await cpuTimed(async () => equal((await ledger.retract(id)).reopened.length, 99)));
      await ledger.confirm(id);
    }
    await ledger.close();
    return { openMs, firstMs: times[0], laterMs: median(times), peak: peakBytes() };
  },
  async snapshot(file) {
    const ledger = await open(file);
    for (let batch = 0; batch < 2; batch++) {
      await ledger.apply(graph.ids.map(() => ({ op: "record", kind: "observation", text: randomUUID() })));
    }
    return { ms: await longestStall(() => ledger.close()), peak: peakBytes() };
  },
});

/** The milliseconds of `reliance revise` as a whole process. A second one puts the text back. */
function revise(file, run) {
  const root = graph.roots[run];
  const to = (text) => processTimed([BIN, "revise", `1-${root}`, "--text", text, "--db", file]);
  const [changed, restored] = [to("Changed."), to(`The text of 1-${root}`)];
  match(changed.stdout, /reopened \(99\)/i);
  match(restored.stdout, /restored \(99\)/i);
  return (changed.ms + restored.ms) / 2;
}

async function measure(folder, sizes) {
  const files = sizes.map((items) => join(folder, `${items}`, "ledger.db"));
  const replays = files.map((file, at) => {
    if (existsSync(file)) return undefined;
    step("fill", file, sizes[at]);
    return step("replay", file);
  });
  const repairs = await inTurns(
    3,
    files.map((file, at) => () => step("repair", file, sizes[at])),
  );
  const revisions = (
    await inTurns(
      3,
      files.map((file) => (run) => revise(file, run)),
    )
  ).map(median);
  return files.map((file, at) => {
    const middle = (key) => median(repairs[at].map((run) => run[key]));
    const paths = readdirSync(dirname(file), { recursive: true }).map((name) => join(dirname(file), name));
    const bytes = paths.reduce((sum, path) => sum + statSync(path).blocks * 512, 0);
    const [saved, replayed] = [step("snapshot", file), replays[at]];
    return {
      Items: count(sizes[at]),
      "On disk": megabytes(bytes),
      Opening: duration(middle("openMs")),
      "Reopening 99: first, later": `${duration(middle("firstMs"))}, ${duration(middle("laterMs"))}`,
      "Peak resident": megabytes(middle("peak")),
      "`reliance revise`": `${duration(revisions[at])} (${ratio(revisions[at] / revisions[0])})`,
      "Saving a snapshot: longest stall, peak": `${duration(saved.ms)}, ${megabytes(saved.peak)}`,
      "Opening without one": replayed && `${duration(replayed.ms)}, ${megabytes(replayed.peak)}`,
    };
  });
}

const [kept, ...given] = process.argv.slice(2);
const sizes = given.length > 0 ? given.map(Number) : [10_000, 100_000, 1_000_000, 10_000_000];
printTable(await (kept ? measure(kept, sizes) : withFolder((folder) => measure(folder, sizes))));
