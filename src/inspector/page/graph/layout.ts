import { Graph, layout } from "@dagrejs/dagre";
import { groupBy, reachableFrom } from "../../../core/model/collections.js";
import type { Picture } from "../../read/picture.js";

/** Across the page, and down it. */
export type Pair = readonly [x: number, y: number];

/** The axis along which a graph runs from foundations to dependents, as a place in a `Pair`. */
export type Axis = 0 | 1;

export interface Box {
  readonly centre: Pair;
  readonly size: Pair;
}

export const GAP = 18;
const SIZES = { item: [168, 88], or: [44, 40], and: [44, 26] } as const;

export const pairOf = (of: (axis: Axis) => number): Pair => [of(0), of(1)];

export function boundsOf(boxes: readonly Box[]): Box {
  const from = pairOf((axis) => Math.min(...boxes.map(({ centre, size }) => centre[axis] - size[axis] / 2)));
  const to = pairOf((axis) => Math.max(...boxes.map(({ centre, size }) => centre[axis] + size[axis] / 2)));
  return { centre: pairOf((axis) => (from[axis] + to[axis]) / 2), size: pairOf((axis) => to[axis] - from[axis]) };
}

type Diagram = ReturnType<typeof diagramOf>;

/**
 * Alternatives meet in an "or" before their item, and the members of each meet in an "and" before that. The items are
 * the first nodes. A line between two of them spans two ranks, which leaves a narrow rank between for the joins.
 */
export function diagramOf({ cards, edges }: Picture) {
  const nodes = cards.map((): keyof typeof SIZES => "item");
  const lines: { from: number; to: number; state: string; span: number; inferred?: object }[] = [];
  for (const [to, pins] of groupBy(edges, (edge) => edge.to)) {
    const best = pins[0].alternative?.best;
    const or = best ? nodes.push("or") - 1 : to;
    for (const set of groupBy(pins, (edge) => edge.alternative?.place).values()) {
      const { alternative } = set[0];
      const and = alternative && set.length > 1 ? nodes.push("and") - 1 : or;
      lines.push(...set.map((pin) => ({ ...pin, to: and, span: best ? 1 : 2 })));
      if (alternative && and !== or) lines.push({ from: and, to: or, state: alternative.state, span: 2 });
    }
    if (best) lines.push({ from: or, to, state: best, span: 1 });
  }
  return { nodes, lines };
}

/** The nodes that `lines` lead to from a node, or with `isBack` lead from to it. */
export function neighboursIn(lines: Diagram["lines"], isBack = false): (node: number) => number[] {
  const byNode = groupBy(lines, ({ from, to }) => (isBack ? to : from));
  return (node) => byNode.get(node)?.map(({ from, to }) => (isBack ? from : to)) ?? [];
}

/**
 * Dagre pays for each rank that a line crosses, and a rule that every step of a long run relies on has lines across
 * them all. A line that a longer path implies changes no rank, so it is left out.
 */
function skeletonOf(lines: Diagram["lines"]): Diagram["lines"] {
  let kept = lines;
  for (const line of lines) {
    const others = kept.filter((other) => other !== line);
    if (reachableFrom([line.from], neighboursIn(others)).has(line.to)) kept = others;
  }
  return kept;
}

/** A box for each node, laid out across the page and down it. */
export function layoutsOf({ nodes, lines }: Diagram): Box[][] {
  const [next, previous] = [neighboursIn(lines), neighboursIn(lines, true)];
  // Dagre starts from the order that it is given, and would interleave unrelated parts.
  const linked = new Set(
    lines.flatMap(({ from }) => [...reachableFrom([from], (at) => [...next(at), ...previous(at)])]),
  );
  const skeleton = skeletonOf(lines);
  return ["LR", "TB"].map((rankdir) => {
    const graph = new Graph().setGraph({ rankdir, nodesep: GAP, edgesep: 4, ranksep: 26 });
    for (const node of linked)
      graph.setNode(`n${node}`, { width: SIZES[nodes[node]][0], height: SIZES[nodes[node]][1] });
    for (const { from, to, span } of skeleton) graph.setEdge(`n${from}`, `n${to}`, { minlen: span });
    if (linked.size > 0) layout(graph);
    // The items that no line touches go in rows below the rest. Dagre would make one long rank of them.
    const { width = 0, height = 0 } = graph.graph();
    const [across, down] = pairOf((axis) => SIZES.item[axis] + GAP);
    const columns = Math.max(
      Math.floor((width + GAP) / across),
      Math.ceil(Math.sqrt((nodes.length - linked.size) / 2)),
    );
    let loose = 0;
    const nextInRows = () => ({
      x: SIZES.item[0] / 2 + (loose % columns) * across,
      y: height + 2 * GAP + SIZES.item[1] / 2 + Math.floor(loose++ / columns) * down,
    });
    return nodes.map((kind, node): Box => {
      const { x, y } = graph.node(`n${node}`) ?? nextInRows();
      return { centre: [x, y], size: SIZES[kind] };
    });
  });
}
