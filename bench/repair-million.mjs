// Small, middling and large repairs in a generated graph of a million items.
import { compare } from "./peers/compare.mjs";
import { edgesIn, generatedGraph } from "./support/graphs.mjs";
import { count } from "./support/table.mjs";

const graph = generatedGraph([10, 1_000, 100_000, 898_990]);
console.log(`Generated: ${count(graph.ids.length)} items, ${count(edgesIn(graph))} edges\n`);
await compare(
  graph,
  graph.roots.slice(0, 3).map((root) => graph.ids[root]),
);
