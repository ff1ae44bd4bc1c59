import { Engine } from "../../dist/core/engine/engine.js";
import { open } from "../../dist/index.js";
import { load } from "../support/graphs.mjs";

export function engineOf({ supports }) {
  const engine = new Engine();
  engine.resize(supports.length);
  for (const [node, sets] of supports.entries()) {
    const links = sets.map((set) => set.map((member) => ({ member, tag: 1, current: true })));
    engine.setOwn(node, 2);
    engine.setSets(node, links);
  }
  engine.propagate();
  return engine;
}

export function engineAlone(graph) {
  const engine = engineOf(graph);
  return {
    set(node, stands) {
      engine.setOwn(node, stands ? 2 : 0);
      return engine.propagate().moved.view();
    },
  };
}

/** The whole write: checking, authority, events, history in memory, and a `Repair` with its ids in order. */
export async function publicApi(graph) {
  const ledger = await open(":memory:");
  await load(ledger, graph);
  return {
    set: (node, stands) => (stands ? ledger.confirm(graph.ids[node]) : ledger.retract(graph.ids[node])),
    idsIn: ({ changed, reopened, restored }) => new Set([changed[0].id, ...reopened, ...restored]),
  };
}
