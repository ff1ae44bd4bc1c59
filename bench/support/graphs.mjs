// A graph here is `{ ids, supports }`: `supports[node]` lists that item's support sets, with members by number.
import { existsSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

const SHARED = new URL("../../../shared/data/", import.meta.url);

/** A graph from the outside data, or `undefined` with a line that says why. */
export function sharedGraph(name) {
  const file = new URL(`${name}.jsonl.gz`, SHARED);
  if (!existsSync(file)) {
    console.log(`Skipped: ../shared/data/${name}.jsonl.gz is not here.\n`);
    return undefined;
  }
  const lines = gunzipSync(readFileSync(file)).toString().trim().split("\n");
  const commands = lines.map((line) => JSON.parse(line));
  const nodes = new Map(commands.map(({ id }, node) => [id, node]));
  const setsOf = ({ supports = [], reliesOn = [] }) => (reliesOn.length > 0 ? [reliesOn] : supports);
  const supports = commands.map((command) => setsOf(command).map((set) => set.map((id) => nodes.get(id))));
  return { ids: [...nodes.keys()], supports };
}

function seeded(state) {
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/**
 * Projects of the given sizes, shuffled together so that no repair is contiguous in memory. Each item relies on four
 * earlier items of its project, one time in four as two alternatives. All of project `n` rests on `roots[n]`.
 */
export function generatedGraph(sizes) {
  const random = seeded(1);
  const turns = sizes.flatMap((size, project) => Array(size).fill(project));
  const projects = sizes.map(() => []);
  const supports = turns.map((_, node) => {
    const other = node + random(turns.length - node);
    [turns[node], turns[other]] = [turns[other], turns[node]];
    const earlier = projects[turns[node]];
    const chosen = new Set();
    while (chosen.size < Math.min(4, earlier.length)) chosen.add(earlier[random(earlier.length)]);
    earlier.push(node);
    const members = [...chosen];
    if (members.length === 4 && random(4) === 0) return [members.slice(0, 2), members.slice(2)];
    return members.length > 0 ? [members] : [];
  });
  return { ids: supports.map((_, node) => `item-${node}`), supports, roots: projects.map(([root]) => root) };
}

export const edgesIn = ({ supports }) => supports.reduce((sum, sets) => sum + sets.flat().length, 0);

/** Records a graph in a ledger, `batch` items to a transaction. */
export async function load(ledger, { ids, supports }, batch = ids.length) {
  for (let from = 0; from < ids.length; from += batch) {
    const commands = ids.slice(from, from + batch).map((id, at) => ({
      ...{ op: "record", id, kind: "artifact", text: `The text of ${id}` },
      supports: supports[from + at].map((set) => set.map((member) => ids[member])),
    }));
    await ledger.apply(commands);
  }
}
