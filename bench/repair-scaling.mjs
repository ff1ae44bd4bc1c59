// A repair should cost what it touches, whatever else the ledger holds.
import { equal } from "node:assert/strict";
import { open } from "../dist/index.js";
import { generatedGraph, load } from "./support/graphs.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { cpuTimed } from "./support/timing.mjs";

const PROJECTS = 200;

async function ledgerOf(size) {
  const graph = generatedGraph([...Array(PROJECTS).fill(11), size - PROJECTS * 11]);
  const ledger = await open(":memory:");
  await load(ledger, graph, 10_000);
  return { size, ledger, roots: graph.roots.slice(0, PROJECTS).map((root) => graph.ids[root]), ms: Infinity };
}

async function repairEach({ ledger, roots }) {
  for (const root of roots) {
    equal((await ledger.retract(root)).reopened.length, 10);
    await ledger.confirm(root);
  }
}

const cases = [await ledgerOf(10_000), await ledgerOf(100_000), await ledgerOf(1_000_000)];
// In turns, so that all three meet the same heap, the same compiled code and the same noise.
for (let round = 0; round < 40; round++) {
  for (const one of cases) one.ms = Math.min(one.ms, (await cpuTimed(() => repairEach(one))) / PROJECTS);
}
printTable(
  cases.map(({ size, ms }, at) => ({
    Items: count(size),
    "Reopening 10 and restoring them": duration(ms),
    "Against a tenth of the size": at > 0 ? ratio(ms / cases[at - 1].ms) : "",
  })),
);
