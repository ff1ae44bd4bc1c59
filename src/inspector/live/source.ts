import type { Item, LedgerView } from "../../index.js";
import type { Link, Listing, Source } from "../read/source.js";

type Graph = ReturnType<LedgerView["toGraph"]>;

/** The support sets of one node. All its members must be in the graph. */
export function setsIn(graph: Graph, key: string): Link[][] {
  const sets: Link[][] = [];
  // Edges are numbered in the order of the sets and their members.
  for (const edge of graph.inEdges(key).sort((a, b) => Number(a) - Number(b))) {
    const { set, ...pin } = graph.getEdgeAttributes(edge);
    sets[set] ??= [];
    sets[set].push({ id: graph.getSourceAttribute(edge, "id"), ...pin });
  }
  return sets;
}

/** Good until the view moves on. */
export function sourceOf(view: LedgerView, listings: readonly Listing[]): Source {
  // A neighbourhood takes its centre's members first, so the limit cuts only dependents.
  const near = (id: string, dependents: number) => {
    const { supports, accepted } = view.get(id) as Item;
    // What holds an accepted item up here need not be what its sender pinned.
    const limit = accepted ? undefined : 1 + supports.flat().length + dependents;
    const graph = view.toGraph({ around: id, depth: 1, limit });
    return { graph, key: graph.findNode((_, facts) => facts.id === id) as string };
  };
  return {
    listings,
    overview: view.status(),
    get(id) {
      const item = view.get(id);
      if (!item) return undefined;
      const { supports: _, ...facts } = item;
      return facts;
    },
    withStatus: (status) => view.items({ status }),
    sets(id) {
      const { graph, key } = near(id, 0);
      return setsIn(graph, key);
    },
    dependents(id, limit) {
      const { graph, key } = near(id, limit);
      const dependents = new Set(graph.mapOutEdges(key, (edge) => graph.target(edge)));
      return graph
        .filterNodes((node) => dependents.has(node))
        .slice(0, limit)
        .map((node) => graph.getNodeAttribute(node, "id"));
    },
    versions: (id) => view.versions(id),
    why: (id) => view.why(id),
  };
}
