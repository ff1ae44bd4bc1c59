// One durable step over 10,000 items of state, beside LangGraph with its SQLite checkpointer.
// On each side a step reads the latest item and adds one, and is committed before the next step begins.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Annotation, DeltaChannel, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Database from "better-sqlite3";
import { open } from "../dist/index.js";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { timed } from "./support/timing.mjs";

const ITEMS = 10_000;
const ROUNDS = 3;

const itemOf = (n) => ({ n, note: `Finding ${n}: ${"the supplier confirmed the order by mail. ".repeat(4)}` });
const state = Array.from({ length: ITEMS }, (_, n) => itemOf(n));

function bytesOf(file) {
  const db = new Database(file, { readonly: true });
  const bytes = db.pragma("page_count", { simple: true }) * db.pragma("page_size", { simple: true });
  db.close();
  return bytes;
}

async function reliance(file, synchronous, steps) {
  const ledger = await open(file, { synchronous });
  await ledger.apply(state.map((data) => ({ op: "record", id: `item-${data.n}`, kind: "artifact", data })));
  await ledger.sync();
  let runs = 0;
  const script = async () => {
    for (let n = ITEMS; n < ITEMS + steps; n++) {
      await ledger.derive(`item-${n}`, (use) => {
        runs++;
        return itemOf(use(`item-${n - 1}`).data.n + 1);
      });
    }
  };
  const before = bytesOf(file);
  const ms = await timed(script);
  const [seq, after] = [ledger.seq, bytesOf(file)];
  const againMs = await timed(script);
  const again = { ms: againMs, runs: runs - steps, transactions: ledger.seq - seq, bytes: bytesOf(file) - after };
  assert.equal(ledger.get(`item-${ITEMS + steps - 1}`).data.n, ITEMS + steps - 1);
  await ledger.close();
  return { ms: ms / steps, bytes: (after - before) / steps, again };
}

/** All steps are in one `invoke`, and the clock starts in the first, so loading the state is not counted. */
const langGraph = (channel) => async (file, synchronous, steps) => {
  const checkpointer = SqliteSaver.fromConnString(file);
  checkpointer.setup();
  checkpointer.db.pragma(`synchronous = ${synchronous}`);
  const marks = [];
  const graph = new StateGraph(Annotation.Root({ items: channel() }))
    .addNode("step", ({ items }) => {
      if (items.length === ITEMS) marks.push({ bytes: bytesOf(file), ms: performance.now() });
      if (items.length === ITEMS + steps) marks.push({ ms: performance.now(), bytes: bytesOf(file) });
      return { items: [itemOf(items.at(-1).n + 1)] };
    })
    .addEdge(START, "step")
    .addConditionalEdges("step", () => (marks.length < 2 ? "step" : END))
    .compile({ checkpointer });
  const config = { configurable: { thread_id: "bench" }, durability: "sync", recursionLimit: steps + 10 };
  await graph.invoke({ items: state }, config);
  assert.equal((await graph.getState(config)).values.items.at(-1).n, ITEMS + steps);
  checkpointer.db.close();
  return { ms: (marks[1].ms - marks[0].ms) / steps, bytes: (marks[1].bytes - marks[0].bytes) / steps };
};

const plain = () => Annotation({ reducer: (items, added) => items.concat(added), default: () => [] });
const delta = (options) => () => new DeltaChannel((items, writes) => items.concat(...writes), options);

// Each takes enough steps to include the snapshots that it writes from time to time.
const SIDES = [
  { name: "reliance-graph `derive`", steps: 4000, run: reliance },
  { name: "LangGraph, default channel", steps: 20, run: langGraph(plain) },
  { name: "LangGraph, `DeltaChannel`", steps: 400, run: langGraph(delta()) },
  { name: "the same, `snapshotFrequency: 1000`", steps: 1000, run: langGraph(delta({ snapshotFrequency: 1000 })) },
];

/** The fastest round of each side. The sides take turns, so that they meet the same load. */
async function measure(synchronous) {
  const best = [];
  for (let round = 0; round < ROUNDS; round++) {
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

const rows = [];
let again;
for (const synchronous of ["normal", "full"]) {
  const results = await measure(synchronous);
  const [ours] = results;
  again = ours.again;
  for (const [at, { ms, bytes }] of results.entries()) {
    rows.push({
      synchronous,
      Side: SIDES[at].name,
      "Time a step": duration(ms),
      "Against ours": ratio(ms / ours.ms),
      "Bytes a step": count(Math.round(bytes)),
      "Against our bytes": ratio(bytes / ours.bytes),
    });
  }
}
printTable(rows);
printTable([
  {
    "The finished script again": `${count(SIDES[0].steps)} steps`,
    Time: duration(again.ms),
    "Steps run": again.runs,
    Transactions: again.transactions,
    Bytes: again.bytes,
  },
]);
