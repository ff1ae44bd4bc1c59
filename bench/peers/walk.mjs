import { DirectedGraph } from "graphology";

/** Flags whatever can be reached. That is too much wherever an item has another support to stand on. */
export function graphologyWalk({ supports }) {
  const graph = new DirectedGraph();
  for (const node of supports.keys()) graph.addNode(node);
  for (const [node, sets] of supports.entries()) {
    for (const member of new Set(sets.flat())) graph.addEdge(member, node);
  }
  return {
    set(node) {
      const reached = new Set([String(node)]);
      for (const next of reached) graph.forEachOutNeighbor(next, (dependent) => void reached.add(dependent));
      return reached;
    },
  };
}
