// A contender takes a graph and gives `set(node, stands)`, which answers with the nodes that moved.
import { deepStrictEqual } from "node:assert";
import { count, duration, printTable, ratio } from "../support/table.mjs";
import { bestOf } from "../support/timing.mjs";
import { fullRecomputation } from "./recompute.mjs";
import { engineAlone, publicApi } from "./reliance.mjs";
import { alienSignals, preactSignals } from "./signals.mjs";
import { graphologyWalk } from "./walk.mjs";

const CONTENDERS = {
  Engine: engineAlone,
  "Engine, after doubt": (graph) => engineAlone(graph, { doubted: true }),
  "Public API": publicApi,
  "alien-signals": alienSignals,
  "Preact signals": preactSignals,
  "graphology walk": graphologyWalk,
  Recomputation: fullRecomputation,
};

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
    results.push({ fell, ms: await bestOf(retractAndConfirm, { runs: 5, forMs: 500 }) });
  }
  return results;
}

/** Times retracting and confirming each of `ids`, checks that the answers agree, and prints a table. */
export async function compare(graph, ids, { cyclic = false } = {}) {
  const nodes = ids.map((id) => graph.ids.indexOf(id));
  const results = {};
  for (const [name, build] of Object.entries(CONTENDERS)) {
    if (!cyclic || !name.includes("signals")) results[name] = await measure(build, graph, nodes);
  }

  const rows = ids.map((id, at) => {
    const { fell } = results.Recomputation[at];
    const row = { Retracted: `\`${id}\``, "Items moved": count(fell.length) };
    for (const [name, { [at]: result }] of Object.entries(results)) {
      row[name] = duration(result.ms);
      if (cyclic && name === "graphology walk") row[name] += ` (flags ${count(result.fell.length)})`;
      else deepStrictEqual(result.fell, fell, `${name} disagrees about ${id}`);
    }
    if (cyclic) return row;
    const ms = (name) => results[name][at].ms;
    row["Engine's lead on the faster signals"] = ratio(
      Math.min(ms("alien-signals"), ms("Preact signals")) / ms("Engine"),
    );
    row["API's lead on alien-signals"] = ratio(ms("alien-signals") / ms("Public API"));
    return row;
  });
  printTable(rows);
}
