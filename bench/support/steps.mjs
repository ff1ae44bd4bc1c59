// One durable step over 10,000 items of state, beside LangGraph with its SQLite checkpointer.
// On each side a step reads the latest item and adds one, and is committed before the next step begins.
// Ours closes over a counter, a helper and a table of 30,000 notes. With `inputs` that is only searched for items.
// Both use WAL and the same `synchronous`. LangGraph's best setting is its last row. Each side's best round counts.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Annotation, DeltaChannel, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Database from "better-sqlite3";
import { open } from "../../dist/index.js";
import { count, duration, printTable, ratio } from "./table.mjs";

const ITEMS = 10_000;

// Random digits, because our snapshot is compressed, and a repeated sentence would flatter it.
const notes = Array.from({ length: ITEMS * 3 }, () => randomBytes(90).toString("hex"));
const itemOf = (n) => ({ n, note: notes[n] });
const state = Array.from({ length: ITEMS }, (_, n) => itemOf(n));

/** The pages in use, indexes included, and our snapshot's files. `cached` is our snapshot, wherever it lies. */
function sizeOf(file) {
  const db = new Database(file, { readonly: true });
  const sizes = "total(pgsize) AS bytes, total(pgsize) FILTER (WHERE name = 'snapshots') AS cached";
  const { bytes, cached } = db.prepare(`SELECT ${sizes} FROM dbstat`).get();
  db.close();
  const folder = `${file}-snapshots`;
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const inFiles = names.reduce((sum, name) => sum + statSync(join(folder, name)).blocks * 512, 0);
  return { bytes: bytes + inFiles, cached: cached + inFiles };
}

function now() {
  const { user, system } = process.cpuUsage();
  return { ms: performance.now(), cpuMs: (user + system) / 1000 };
}

const perStep = (from, to, steps) => Object.fromEntries(Object.keys(to).map((k) => [k, (to[k] - from[k]) / steps]));

const reliance =
  ({ trackCode, hasInputs, isRepeated }) =>
  async (file, synchronous, steps) => {
    let runs = 0;
    async function script() {
      const size = sizeOf(file);
      const ledger = await open(file, { synchronous, trackCode });
      const [seq, from] = [ledger.seq, now()];
      for (let n = ITEMS; n < ITEMS + steps; n++) {
        const step = (use) => {
          runs++;
          return itemOf(use(`item-${n - 1}`).data.n + 1);
        };
        await ledger.derive(`item-${n}`, step, hasInputs ? { inputs: n } : {});
      }
      const to = now();
      assert.equal(ledger.get(`item-${ITEMS + steps - 1}`).data.n, ITEMS + steps - 1);
      await ledger.close();
      return perStep({ ...size, ...from, seq }, { ...sizeOf(file), ...to, seq: ledger.seq }, steps);
    }
    const ledger = await open(file, { synchronous });
    await ledger.apply(state.map((data) => ({ op: "record", id: `item-${data.n}`, kind: "artifact", data })));
    await ledger.close();
    return { ...(await script()), again: isRepeated && { ...(await script()), runs: runs - steps } };
  };

/** All steps are in one `invoke`, and the clock starts in the first, so loading the state is not counted. */
const langGraph = (channel) => async (file, synchronous, steps) => {
  const checkpointer = SqliteSaver.fromConnString(file);
  checkpointer.setup();
  checkpointer.db.pragma("wal_autocheckpoint = 4000");
  checkpointer.db.pragma(`synchronous = ${synchronous}`);
  const marks = [];
  const graph = new StateGraph(Annotation.Root({ items: channel() }))
    .addNode("step", ({ items }) => {
      if (items.length === ITEMS) marks.push({ ...sizeOf(file), ...now() });
      if (items.length === ITEMS + steps) marks.push({ ...now(), ...sizeOf(file) });
      return { items: [itemOf(items.at(-1).n + 1)] };
    })
    .addEdge(START, "step")
    .addConditionalEdges("step", () => (marks.length < 2 ? "step" : END))
    .compile({ checkpointer });
  const config = { configurable: { thread_id: "bench" }, durability: "sync", recursionLimit: steps + 10 };
  await graph.invoke({ items: state }, config);
  assert.equal((await graph.getState(config)).values.items.at(-1).n, ITEMS + steps);
  checkpointer.db.close();
  return perStep(marks[0], marks[1], steps);
};

const plain = () => Annotation({ reducer: (items, added) => items.concat(added), default: () => [] });
const delta = (options) => () => new DeltaChannel((items, writes) => items.concat(...writes), options);

// Each takes enough steps to include the snapshots that it writes from time to time.
const SIDES = [
  { name: "`derive` with `inputs`", steps: 3000, run: reliance({ hasInputs: true, isRepeated: true }) },
  { name: "`derive` with its closure read", steps: 3000, run: reliance({}) },
  {
    name: "`derive` with `inputs`, and `trackCode: false`",
    steps: 3000,
    run: reliance({ hasInputs: true, trackCode: false }),
  },
  { name: "LangGraph, default channel", steps: 20, run: langGraph(plain) },
  { name: "LangGraph, `DeltaChannel`", steps: 400, run: langGraph(delta()) },
  { name: "the same, `snapshotFrequency: 1000`", steps: 1000, run: langGraph(delta({ snapshotFrequency: 1000 })) },
];

/** The fastest round of each side. The sides take turns, so that they meet the same load. */
async function measure(synchronous, rounds) {
  const best = [];
  for (let round = 0; round < rounds; round++) {
    for (const [at, { run, steps }] of SIDES.entries()) {
      const folder = mkdtempSync(join(tmpdir(), "reliance-steps-"));
      globalThis.gc?.();
      const result = await run(join(folder, "state.db"), synchronous, steps).finally(() =>
        rmSync(folder, { recursive: true }),
      );
      if (!(best[at]?.ms < result.ms)) best[at] = result;
    }
  }
  return best;
}

export async function compareSteps(synchronous, rounds) {
  const results = await measure(synchronous, rounds);
  const [ours] = results;
  const against = (side, key) => `${duration(side[key])} (${ratio(side[key] / ours[key])})`;
  printTable(
    results.map((side, at) => ({
      [`One step, at \`${synchronous.toUpperCase()}\``]: SIDES[at].name,
      Time: against(side, "ms"),
      "CPU time": against(side, "cpuMs"),
      Bytes: `${count(Math.round(side.bytes))} (${ratio(side.bytes / ours.bytes)})`,
      "Bytes, without our snapshot": ratio((side.bytes - side.cached) / (ours.bytes - ours.cached)),
    })),
  );
  const [{ steps }] = SIDES;
  printTable([
    {
      "The finished script, again": `${count(steps)} steps`,
      Time: duration(ours.again.ms * steps),
      "Steps run": ours.again.runs,
      Transactions: ours.again.seq * steps,
      Bytes: ours.again.bytes * steps,
    },
  ]);
}
