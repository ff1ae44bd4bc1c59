import fc from "fast-check";
import { expect, test } from "vitest";
import { IntList } from "../../src/core/engine/arrays.js";
import { Engine } from "../../src/core/engine/engine.js";
import { inCreationOrder } from "../../src/core/engine/order.js";
import { runs } from "./runs.js";

const SIZE = 9;
const nodes = [...Array(SIZE).keys()];

const node = fc.nat(SIZE - 1);
const link = fc.record({ member: node, tag: fc.constantFrom(0, 0, 0, 1) });
const sets = fc.array(fc.array(link, { minLength: 1, maxLength: 2 }), { maxLength: 3 });
const own = fc.record({ own: fc.constantFrom(2, 2, 2, 1, 0), fixed: fc.nat(9).map((n) => n === 9) });
const outdated = fc.record({ outdated: fc.constantFrom(-1, -1, 0, 1) });
const edit = fc.tuple(node, fc.oneof(own, own, fc.record({ sets }), fc.record({ more: sets }), outdated));
const start = fc.array(sets, { minLength: SIZE, maxLength: SIZE });
const rounds = fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { maxLength: 30, size: "max" });

/** Starts with everything out, and raises levels until none moves. */
function fixpoint(graph) {
  let levels = nodes.map(() => 0);
  const linkLevel = ({ member, tag }) => (graph[member].outdated === tag ? 0 : levels[member]);
  const setLevels = (at) => graph[at].sets.map((set) => Math.min(...set.map(linkLevel)));
  const support = (at) => (graph[at].sets.length === 0 ? 2 : Math.max(...setLevels(at)));
  for (const _ of [...nodes, ...nodes]) {
    levels = graph.map(({ own, fixed }, at) => (fixed ? own : Math.min(own, support(at))));
  }
  return { levels, supports: nodes.map(support), sets: nodes.map(setLevels) };
}

function applyEdit(engine, graph, at, change) {
  Object.assign(graph[at], change);
  const withCurrent = ({ member, tag }) => ({ member, tag, current: graph[member].outdated !== tag });
  const links = change.sets?.map((set) => set.map(withCurrent));
  if (links) engine.setSets(at, links);
  if (change.more) {
    graph[at].sets = [...graph[at].sets, ...change.more];
    engine.addSets(
      at,
      change.more.map((set) => set.map(withCurrent)),
    );
  }
  if ("own" in change) engine.setOwn(at, change.own, change.fixed);
  if ("outdated" in change) engine.reviewLinks(at, (tag) => tag !== change.outdated);
}

test("the engine's levels are the least fixpoint, and it reports exactly what moved", () => {
  const property = fc.property(start, rounds, (start, rounds) => {
    const engine = new Engine();
    engine.resize(SIZE);
    const graph = nodes.map(() => ({ own: 0, fixed: false, sets: [], outdated: -1 }));
    for (const edits of [start.map((sets, at) => [at, { own: 2, fixed: false, sets }]), ...rounds]) {
      const before = fixpoint(graph);
      for (const [at, change] of edits) applyEdit(engine, graph, at, change);
      const { moved, weakened } = engine.propagate();
      const after = fixpoint(graph);

      const keptSets = (at) => !edits.some(([edited, change]) => edited === at && (change.sets || change.more));
      const lostSet = (at) => after.sets[at].some((level, set) => level === 0 && before.sets[at][set] > 0);
      expect({
        levels: nodes.map((at) => engine.level(at)),
        supports: nodes.map((at) => engine.support(at)),
        moved: [...moved.view()].sort(),
        weakened: [...new Set(weakened.view())].filter(keptSets).sort(),
      }).toEqual({
        levels: after.levels,
        supports: after.supports,
        moved: nodes.filter((at) => after.levels[at] !== before.levels[at]),
        weakened: nodes.filter((at) => keptSets(at) && lostSet(at) && after.levels[at] > 0),
      });
    }
  });
  fc.assert(property, runs(600));
});

test("a long list comes out in creation order, however densely it lies", () => {
  const property = fc.property(fc.array(fc.nat(4000), { maxLength: 300, size: "max" }), (list) => {
    const nodes = new IntList();
    for (const node of list) nodes.push(node);
    inCreationOrder(nodes, 4001);
    expect([...nodes.view()]).toEqual([...new Set(list)].sort((a, b) => a - b));
  });
  fc.assert(property, runs(50));
});
