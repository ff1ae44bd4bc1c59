import { groupBy } from "../../../core/model/collections.js";
import { type Axis, type Box, type Pair, pairOf } from "./layout.js";

/** How far a line keeps from the nodes that it passes, and how straight it leaves and arrives. */
const CLEARANCE = 8;
const LEAD = 22;

/** The nearest place to `wanted` where a line can cross a rank. */
function laneIn(rank: readonly Box[], wanted: number): number {
  const blocking = rank.find(({ centre, size }) => Math.abs(wanted - centre[1]) < size[1] / 2 + CLEARANCE);
  if (!blocking) return wanted;
  return blocking.centre[1] + (wanted < blocking.centre[1] ? -1 : 1) * (blocking.size[1] / 2 + CLEARANCE);
}

/** Points that lead rightward from one box to another, between the nodes of each rank on the way. */
function waypoints(from: Box, to: Box, ranks: readonly (readonly Box[])[]): Pair[] {
  const [[x1, y1], [x2, y2]] = [from.centre, to.centre];
  const [start, end] = [x1 + from.size[0] / 2, x2 - to.size[0] / 2];
  // A line within one rank, such as from an item to itself, is a loop on the far side.
  if (x1 === x2) return [0, 40, 40, 0].map((out, at) => [start + out, at < 2 ? y1 - 14 : y2 + 14]);
  const passes = ranks.flatMap((rank): Pair[] => {
    const [x] = rank[0].centre;
    if (x <= start || x >= end) return [];
    const half = Math.max(...rank.map(({ size }) => size[0] / 2));
    const wanted = y1 + ((y2 - y1) * (x - start)) / (end - start);
    const lane = laneIn(rank, wanted);
    // A rank of joins is mostly empty, and bends a line only where one is in the way.
    if (half <= LEAD + 1) return lane === wanted ? [] : [[x, lane]];
    return [-half - CLEARANCE, -half, half, half + CLEARANCE].map((offset) => [x + offset, lane]);
  });
  const lead = Math.min(LEAD, (end - start) / 2 - 1);
  return [[start, y1], [start + lead, y1], ...passes, [end - lead, y2], [end, y2]];
}

const midway = (a: Pair, b: Pair): Pair => pairOf((axis) => (a[axis] + b[axis]) / 2);

/** The shapes of each line. It bends round the nodes in its way, or it would seem to end at the wrong item. */
export function shapesOf(lines: readonly { from: number; to: number }[], boxes: readonly Box[], axis: Axis) {
  // A graph that runs downward is routed as its mirror image, which runs rightward.
  const mirrored = (pair: Pair): Pair => [pair[axis], pair[1 - axis]];
  const flat = boxes.map(({ centre, size }) => ({ centre: mirrored(centre), size: mirrored(size) }));
  const linked = new Set(lines.flatMap(({ from, to }) => [flat[from], flat[to]]));
  const ranks = [...groupBy(linked, ({ centre }) => centre[0]).values()].sort(([a], [b]) => a.centre[0] - b.centre[0]);
  return lines.map(({ from, to }) => {
    // A line that closes a cycle runs against the flow.
    const isBack = flat[to].centre[0] < flat[from].centre[0];
    const way = isBack ? waypoints(flat[to], flat[from], ranks).reverse() : waypoints(flat[from], flat[to], ranks);
    const [[x], [tipX, tipY]] = way.slice(-2);
    const base = tipX - 9 * Math.sign(tipX - x);
    const [start, ...bends] = way.map(mirrored);
    const tip = bends.pop() as Pair;
    const curves = bends.map((bend, at) => `Q${bend} ${bends[at + 1] ? midway(bend, bends[at + 1]) : tip}`);
    const arrow = `${tip} ${mirrored([base, tipY - 4.5])} ${mirrored([base, tipY + 4.5])}`;
    return { start, arrow, path: `M${start} ${curves.join(" ")}`, label: midway(bends[0], bends[1]) };
  });
}
