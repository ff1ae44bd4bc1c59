import { IntList, withRoom } from "./arrays.js";
import { type Graph, NONE } from "./graph.js";
import { MinHeap } from "./heap.js";

/** The links among some nodes, by position in their list: `targets[start[n]..start[n + 1]]` rest on `n`. */
interface Subgraph {
  readonly start: Int32Array;
  readonly targets: Int32Array;
}

/** Each listed node's position plus one. Kept and wiped, so that a small list never pays for a large graph. */
let positions = new Int32Array(0);

/** Sorts nodes in place, and drops repeats. Where they lie close together, a bitmap beats comparing. */
export function inCreationOrder(list: IntList, size: number): void {
  const { values: nodes, length } = list;
  // A few are sorted by insertion, which takes less than the call to the built-in sort.
  for (let from = 1; from < length && length < 32; from++) {
    const node = nodes[from];
    let at = from;
    for (; at > 0 && nodes[at - 1] > node; at--) nodes[at] = nodes[at - 1];
    nodes[at] = node;
  }
  let sorted = 1;
  while (sorted < length && nodes[sorted - 1] < nodes[sorted]) sorted++;
  if (sorted >= length) return;
  list.length = 0;
  if (length * 1024 < size || length < 64) {
    for (const node of nodes.subarray(0, length).sort()) if (node !== nodes[list.length - 1]) list.push(node);
    return;
  }
  const bits = new Int32Array((size >> 5) + 1);
  for (let at = 0; at < length; at++) bits[nodes[at] >> 5] |= 1 << nodes[at];
  for (let word = 0; word < bits.length; word++) {
    for (let rest = bits[word]; rest !== 0; rest &= rest - 1) list.push(word * 32 + 31 - Math.clz32(rest & -rest));
  }
}

/** Nodes given in creation order, with supports first, a cycle taken as one, and ties left as they were. */
export function supportsFirst(graph: Graph, list: IntList): Int32Array {
  const nodes = list.values;
  for (let at = 0; at < list.length; at++) {
    if (graph.lastMember[nodes[at]] > nodes[at]) return schedule(graph, list.view()).order;
  }
  return nodes;
}

/** By node, the nodes that should come after it although they do not pin it. */
type Followers = ReadonlyMap<number, readonly number[]>;

/** The order of `supportsFirst`. `ready[n]` says that no listed node feeds `order[n]`, or its cycle, from outside. */
export function schedule(
  graph: Graph,
  nodes: Int32Array,
  followers?: Followers,
): { order: Int32Array; ready: Uint8Array } {
  const { start, targets } = among(graph, nodes, followers);
  const cycle = cycles({ start, targets });
  const nextInCycle = new Int32Array(nodes.length).fill(NONE);
  const waiting = new Int32Array(nodes.length);
  for (let at = nodes.length - 1; at >= 0; at--) {
    const first = cycle[at];
    if (at !== first) [nextInCycle[at], nextInCycle[first]] = [nextInCycle[first], at];
    for (let edge = start[at]; edge < start[at + 1]; edge++) {
      if (cycle[targets[edge]] !== first) waiting[cycle[targets[edge]]]++;
    }
  }

  const fed = waiting.slice();
  const order = new Int32Array(nodes.length);
  const ready = new Uint8Array(nodes.length);
  // One sweep in creation order. Only a cycle that the sweep had to pass over waits in the heap.
  const passed = new MinHeap();
  for (let sweep = 0, placed = 0; sweep < nodes.length; sweep++) {
    if (cycle[sweep] !== sweep || waiting[sweep] > 0) continue;
    for (let first: number | undefined = sweep; first !== undefined; first = passed.pop()) {
      for (let at = first; at !== NONE; at = nextInCycle[at]) {
        ready[placed] = fed[first] === 0 ? 1 : 0;
        order[placed++] = nodes[at];
        for (let edge = start[at]; edge < start[at + 1]; edge++) {
          const next = cycle[targets[edge]];
          if (next !== first && --waiting[next] === 0 && next < sweep) passed.push(next);
        }
      }
    }
  }
  return { order, ready };
}

function among(graph: Graph, nodes: Int32Array, followers?: Followers): Subgraph {
  positions = withRoom(positions, graph.size);
  for (let at = 0; at < nodes.length; at++) positions[nodes[at]] = at + 1;
  const start = new Int32Array(nodes.length + 1);
  const targets = new IntList();
  for (let at = 0; at < nodes.length; at++) {
    for (let use = graph.useStart[nodes[at]], end = use + graph.useCount[nodes[at]]; use < end; use++) {
      const position = positions[graph.userAt(use)];
      if (position > 0) targets.push(position - 1);
    }
    for (const follower of followers?.get(nodes[at]) ?? []) targets.push(positions[follower] - 1);
    start[at + 1] = targets.length;
  }
  for (let at = 0; at < nodes.length; at++) positions[nodes[at]] = 0;
  return { start, targets: targets.values };
}

/** For each position, the first position of its strongly connected component: Tarjan's method, on a stack of our own. */
function cycles({ start, targets }: Subgraph): Int32Array {
  const size = start.length - 1;
  const cycle = new Int32Array(size).fill(NONE);
  const visited = new Int32Array(size);
  const low = new Int32Array(size);
  const nextEdge = start.slice();
  const path: number[] = [];
  const open: number[] = [];
  let clock = 0;
  for (let root = 0; root < size; root++) {
    if (!visited[root]) path.push(root);
    while (path.length > 0) {
      const at = path[path.length - 1];
      if (!visited[at]) {
        visited[at] = low[at] = ++clock;
        open.push(at);
      }
      if (nextEdge[at] < start[at + 1]) {
        const target = targets[nextEdge[at]];
        if (!visited[target]) path.push(target);
        else {
          if (cycle[target] === NONE) low[at] = Math.min(low[at], low[target]);
          nextEdge[at]++;
        }
        continue;
      }
      path.pop();
      if (low[at] < visited[at]) continue;
      const from = open.lastIndexOf(at);
      let first = at;
      for (let member = from; member < open.length; member++) first = Math.min(first, open[member]);
      while (open.length > from) cycle[open.pop() as number] = first;
    }
  }
  return cycle;
}
