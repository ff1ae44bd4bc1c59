import type { Collection, NodeSingular, Position } from "cytoscape";

/** The axis along which the graph runs from foundations to dependents. */
export type Axis = "x" | "y";

/** How far a line keeps from the nodes that it passes, and how straight it leaves and arrives. */
const CLEARANCE = 8;
const LEAD = 22;

interface Box {
  readonly along: number;
  readonly across: number;
  readonly halfAlong: number;
  readonly halfAcross: number;
}

function boxOf(node: NodeSingular, axis: Axis): Box {
  const { x, y } = node.position();
  const [halfWidth, halfHeight] = [node.width() / 2, node.height() / 2];
  return axis === "x"
    ? { along: x, across: y, halfAlong: halfWidth, halfAcross: halfHeight }
    : { along: y, across: x, halfAlong: halfHeight, halfAcross: halfWidth };
}

/** The nearest place to `wanted` where a line can cross a rank. */
function laneIn(rank: readonly Box[], wanted: number): number {
  const blocking = rank.find(({ across, halfAcross }) => Math.abs(wanted - across) < halfAcross + CLEARANCE);
  return blocking ? blocking.across + (wanted < blocking.across ? -1 : 1) * (blocking.halfAcross + CLEARANCE) : wanted;
}

/** Points, as [along, across], that lead from one box to another between the nodes of each rank on the way. */
function waypoints(from: Box, to: Box, ranks: readonly (readonly Box[])[]): [number, number][] {
  const [start, end] = [from.along + from.halfAlong, to.along - to.halfAlong];
  const lead = Math.min(LEAD, (end - start) / 2 - 1);
  const between = ranks.filter(([{ along }]) => along > start && along < end);
  const passes = between.flatMap((rank): [number, number][] => {
    const { along } = rank[0];
    const half = Math.max(...rank.map(({ halfAlong }) => halfAlong));
    const wanted = from.across + ((to.across - from.across) * (along - start)) / (end - start);
    const lane = laneIn(rank, wanted);
    // A rank of joins is mostly empty, and bends a line only where one is in the way.
    if (half <= LEAD + 1) return lane === wanted ? [] : [[along, lane]];
    return [-half - CLEARANCE, -half, half, half + CLEARANCE].map((offset) => [along + offset, lane]);
  });
  // A straight run needs only its ends.
  const bends = passes.filter(([, lane], at) => passes[at - 2]?.[1] !== lane || passes[at + 2]?.[1] !== lane);
  return [[start + lead, from.across], ...bends, [end - lead, to.across]];
}

/** Cytoscape draws straight through nodes, where a line would seem to end at the wrong item. This bends them round. */
export function route(graph: Collection, axis: Axis): void {
  const boxes = graph.nodes().map((node) => boxOf(node, axis));
  const levels = [...new Set(boxes.map(({ along }) => along))].sort((a, b) => a - b);
  const ranks = levels.map((level) => boxes.filter(({ along }) => along === level));
  graph.edges().forEach((edge) => {
    const [from, to] = [boxOf(edge.source(), axis), boxOf(edge.target(), axis)];
    if (to.along === from.along) return;
    // An edge that closes a cycle runs against the flow.
    const isForward = to.along > from.along;
    const way = isForward ? waypoints(from, to, ranks) : waypoints(to, from, ranks).reverse();
    const side = (isFar: boolean) => (axis === "x" ? `${isFar ? 50 : -50}% 0` : `0 ${isFar ? 50 : -50}%`);
    const [source, target] = [edge.source().position(), edge.target().position()];
    const [dx, dy] = [target.x - source.x, target.y - source.y];
    const length = Math.hypot(dx, dy);
    const points = way.map(([along, across]): Position => {
      const [x, y] = axis === "x" ? [along, across] : [across, along];
      return { x: x - source.x, y: y - source.y };
    });
    edge.style({
      "curve-style": "unbundled-bezier",
      "edge-distances": "node-position",
      "source-endpoint": side(isForward),
      "target-endpoint": side(!isForward),
      "control-point-weights": points.map(({ x, y }) => (x * dx + y * dy) / length ** 2),
      "control-point-distances": points.map(({ x, y }) => (y * dx - x * dy) / length),
    });
  });
}
