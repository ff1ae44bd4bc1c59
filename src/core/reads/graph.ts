import type { MultiDirectedGraph } from "graphology";
import { newGraph } from "#graphology";
import { addIfNew } from "../model/collections.js";
import type { Item, Pin } from "../model/item.js";
import { defined, frozen } from "../model/json.js";
import type { View } from "../state/view.js";
import { factsOf } from "./items.js";

/** An edge runs from a support to its dependent. Edges into one item with the same `set` are needed together. */
export type EdgeAttributes = Omit<Pin, "id"> & { readonly set: number; readonly current: boolean };

/** Items and their pins. A node's `id` attribute is the item's id, even where its key had to be escaped. */
export type RelianceGraph = MultiDirectedGraph<Omit<Item, "supports">, EdgeAttributes>;

/** graphology keeps neighbours in plain objects, so `__proto__` and its kin take one more `$`, as do their escapes. */
function keyOf(id: string): string {
  return id.replace(/^\$+/, "") in Object.prototype ? `$${id}` : id;
}

/** The items within `depth` steps up from `centre`, or down from it, nearest first. */
export function neighbourhood(view: View, centre: number, depth: number, limit: number): number[] {
  const { graph } = view.engine;
  const members = (node: number): number[] => graph.membersOf(node);
  const dependents = (node: number): number[] => graph.dependentsOf(node).sort((a, b) => a - b);
  const walks = [members, dependents].map((next) => ({ next, seen: new Set([centre]), edge: [centre] }));
  const found = new Set([centre]);
  for (let step = 0; step < depth && found.size < limit && walks.some(({ edge }) => edge.length > 0); step++) {
    for (const walk of walks) {
      walk.edge = walk.edge.flatMap(walk.next).filter((node) => addIfNew(walk.seen, node));
      for (const node of walk.edge) if (found.size < limit) found.add(node);
    }
  }
  return [...found].sort((a, b) => a - b);
}

export function toGraph(view: View, nodes: readonly number[]): RelianceGraph {
  const graph: RelianceGraph = newGraph();
  const keys = new Map(nodes.map((node) => [node, keyOf(view.id(node))]));
  for (const [node, key] of keys) graph.addNode(key, { ...frozen(factsOf(view, node)) });
  for (const [node, key] of keys) {
    const inferences = view.inferences(node);
    view.engine.graph.setsOf(node).forEach((links, set) => {
      for (const { member, tag: version, current } of links) {
        if (!keys.has(member)) continue;
        const inferred = frozen(inferences?.get(view.id(member)));
        graph.addEdgeWithKey(graph.size, keys.get(member), key, defined({ set, version, current, inferred }));
      }
    });
  }
  return graph;
}
