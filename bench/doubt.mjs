// What doubt costs the engine, on the scattered million: when it is elsewhere, and when it is the change itself.
import { equal } from "node:assert/strict";
import { engineOf } from "./peers/reliance.mjs";
import { generatedGraph } from "./support/graphs.mjs";
import { count, duration, printTable, ratio } from "./support/table.mjs";
import { bestOf, cpuTimed, inTurns } from "./support/timing.mjs";

const SIZES = [10, 1_000, 100_000];
const [OUT, DOUBTFUL, HOLDS] = [0, 1, 2];
const graph = generatedGraph([...SIZES, 1, 898_989]);
const bystander = graph.roots[SIZES.length];
const engine = engineOf(graph);

function set(node, level) {
  engine.setOwn(node, level);
  return engine.propagate().moved.length;
}

const rows = [];
for (const [at, size] of SIZES.entries()) {
  const thereAndBack = (level, elsewhere) => () => {
    set(bystander, elsewhere);
    const work = () => equal(set(graph.roots[at], level) + set(graph.roots[at], HOLDS), 2 * size);
    return bestOf(work, { runs: 2, forMs: 100, timer: cpuTimed });
  };
  const works = [thereAndBack(OUT, HOLDS), thereAndBack(OUT, DOUBTFUL), thereAndBack(DOUBTFUL, HOLDS)];
  const [plain, beside, disputed] = (await inTurns(3, works)).map((times) => Math.min(...times));
  rows.push({
    Items: count(size),
    "Retract and confirm": duration(plain),
    "The same, with doubt elsewhere": `${duration(beside)} (${ratio(beside / plain)})`,
    "Dispute and confirm": `${duration(disputed)} (${ratio(disputed / plain)})`,
  });
}
printTable(rows);
