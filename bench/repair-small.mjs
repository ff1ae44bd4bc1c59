// The smallest repair, where the cost of a transaction shows most: ten items, retracted and restored, beside
// alien-signals. The two take turns, and each figure is the best single repair of all its turns, as in `repair`.
import { deepStrictEqual } from "node:assert";
import { publicApi } from "./peers/reliance.mjs";
import { alienSignals } from "./peers/signals.mjs";
import { generatedGraph } from "./support/graphs.mjs";
import { duration, printTable, ratio } from "./support/table.mjs";
import { bestOf, inTurns } from "./support/timing.mjs";

const graph = generatedGraph([10, 1000, 10_000]);
const [root] = graph.roots;
const [ours, theirs] = [await publicApi(graph), alienSignals(graph)];
const fallen = theirs.set(root, false).map((node) => graph.ids[node]);
deepStrictEqual(ours.idsIn(await ours.set(root, false)), new Set(fallen));

async function repairOurs() {
  await ours.set(root, true);
  await ours.set(root, false);
}

function repairTheirs() {
  theirs.set(root, true);
  theirs.set(root, false);
}

const turns = [repairOurs, repairTheirs].map((repair) => () => bestOf(repair, { forMs: 250 }));
const [oursMs, theirsMs] = (await inTurns(10, turns)).map((times) => Math.min(...times));
printTable([
  {
    Items: fallen.length,
    "Public API": duration(oursMs),
    "alien-signals": duration(theirsMs),
    "Times as long": ratio(oursMs / theirsMs),
  },
]);
