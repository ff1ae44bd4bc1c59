// A contender takes a graph and gives `set(node, stands)`, which answers with the nodes that moved.
import { deepStrictEqual } from "node:assert";
import { count, duration, printTable, ratio } from "../support/table.mjs";
import { bestOf, cpuTimed } from "../support/timing.mjs";
import { fullRecomputation } from "./recompute.mjs";
import { engineAlone, publicApi } from "./reliance.mjs";
import { alienSignals, preactSignals } from "./signals.mjs";
import { graphologyWalk } from "./walk.mjs";

const CONTENDERS = {
  Engine: engineAlone,
  "Public API": publicApi,
  "alien-signals": alienSignals,
  "Preact signals": preactSignals,
  "graphology walk": graphologyWalk,
  Recomputation: fullRecomputation,
};
const SIGNALS = ["alien-signals", "Preact signals"];

async function measure(build, graph, nodes) {
  const { set, idsIn = (moved) => Array.from(moved, (node) => graph.ids[node]) } = await build(graph);
  globalThis.gc?.();
  const results = [];
  for (const node of nodes) {
    const fell = [...idsIn(await set(node, false))].sort();
    deepStrictEqual([...idsIn(await set(node, true))].sort(), fell);
    const retractAndConfirm = async () => {
      // Awaiting a plain value would charge the synchronous contenders for a turn of the microtask queue.
      const answer = set(node, false);
      if (answer instanceof Promise) await answer;
      return set(node, true);
    };
    results.push({ fell, ms: await bestOf(retractAndConfirm, { runs: 5, forMs: 500, timer: cpuTimed }) });
  }
  return results;
}

/** Times retracting and confirming each of `ids`, checks that the answers agree, and prints a table. */
export async function compare(graph, ids, { cyclic = false } = {}) {
  const nodes = ids.map((id) => graph.ids.indexOf(id));
  const results = {};
  for (const [name, build] of Object.entries(CONTENDERS)) {
    if (!cyclic || !SIGNALS.includes(name)) results[name] = await measure(build, graph, nodes);
  }

  const answers = results.Recomputation.map(({ fell }) => fell);
  const row = (name, cell) => ({
    "": name,
    ...Object.fromEntries(ids.map((id, at) => [`\`${id}\`: ${count(answers[at].length)} items`, cell(at)])),
  });
  const times = Object.entries(results).map(([name, measured]) =>
    row(name, (at) => {
      const { fell, ms } = measured[at];
      if (cyclic && name === "graphology walk") return `${duration(ms)}, and flags ${count(fell.length)}`;
      deepStrictEqual(fell, answers[at], `${name} disagrees about ${ids[at]}`);
      return duration(ms);
    }),
  );
  const lead = (ours, title, peers) =>
    row(`**${ours}: lead on ${title}**`, (at) =>
      ratio(Math.min(...peers.map((peer) => results[peer][at].ms)) / results[ours][at].ms),
    );
  const leads = () => [
    lead("Engine", "the faster signals", SIGNALS),
    lead("Public API", "alien-signals", ["alien-signals"]),
  ];
  printTable(cyclic ? times : [...times, ...leads()]);
}
