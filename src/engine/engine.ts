import { IntList, withRoom } from "./arrays.js";
import { Graph, type Link, NONE } from "./graph.js";
import { A_SET, ITS_SET, Layer, NEVER, NOTHING } from "./layer.js";

/** Holds (2), doubtful (1) or out (0). */
export type Level = 0 | 1 | 2;

/** What one `propagate` changed. The lists are in no fixed order, and last until the next call. */
export interface Changes {
  /** Nodes whose level changed, each once. */
  readonly moved: IntList;
  /** Nodes that are not out, and one of whose sets fell to 0. */
  readonly weakened: IntList;
  /** Fixed nodes one of whose sets rose from 0. */
  readonly mended: IntList;
}

/**
 * Levels over integer nodes: `level = min(own, the best set's weakest member)`, as the least solution.
 * Edits take hold together at the next `propagate`, whose cost follows the nodes whose proof changed.
 */
export class Engine {
  readonly graph = new Graph();
  readonly #standing = new Layer(this.graph);
  readonly #upper = new Layer(this.graph);
  #state = {
    /** Until something is doubtful, whatever stands also holds, and one layer answers for both. */
    hasDoubted: false,
    own: new Uint8Array(0),
    fixed: new Uint8Array(0),
    level: new Uint8Array(0),
    /** For each set, whether it was above 0 after the last `propagate`. */
    intact: new Uint8Array(0),
    blocked: new Uint8Array(0),
  };
  readonly #edited = new IntList();
  readonly #crossed = new IntList();
  readonly #changes: Changes = { moved: new IntList(), weakened: new IntList(), mended: new IntList() };

  /** New nodes are out and have no sets. Nodes that are cut off must be so again first. */
  resize(size: number): void {
    const state = this.#state;
    this.graph.resize(size);
    this.#standing.resize(size);
    if (state.hasDoubted) this.#upper.resize(size);
    state.own = withRoom(state.own, size);
    state.fixed = withRoom(state.fixed, size);
    state.level = withRoom(state.level, size);
  }

  /** A `fixed` node has its own level whatever its sets come to. */
  setOwn(node: number, own: Level, fixed = false): void {
    if (own === 1 && !this.#state.hasDoubted) {
      this.#upper.copy(this.#standing);
      this.#state.hasDoubted = true;
    }
    this.#state.own[node] = own;
    this.#state.fixed[node] = Number(fixed);
    this.#edit(node);
  }

  setSets(node: number, sets: readonly (readonly Link[])[]): void {
    const { graph } = this;
    graph.replaceSets(node, sets);
    this.#standing.countSets(node, sets);
    if (this.#state.hasDoubted) this.#upper.countSets(node, sets);
    const intact = withRoom(this.#state.intact, graph.setCount);
    this.#state.intact = intact;
    this.#state.blocked = withRoom(this.#state.blocked, graph.setCount);
    for (let set = graph.firstSet[node]; set !== NONE; set = graph.nextSet[set]) {
      intact[set] = Number(this.#standing.missing[set] === 0);
      this.#state.blocked[set] = 0;
    }
    this.#edit(node);
  }

  /** A blocked set counts as having one more member, which is out. New sets are not blocked. */
  block(set: number, isBlocked: boolean): void {
    const change = Number(isBlocked) - this.#state.blocked[set];
    if (change === 0) return;
    this.#state.blocked[set] += change;
    this.#standing.missing[set] += change;
    if (this.#state.hasDoubted) this.#upper.missing[set] += change;
    this.#crossed.push(set);
    this.#edited.push(this.graph.owner[set]);
  }

  /** Asks again, of every link to `member`, whether it is current. */
  reviewLinks(member: number, isCurrent: (tag: number, dependent: number) => boolean): void {
    const { graph } = this;
    for (let use = graph.useStart[member], end = use + graph.useCount[member]; use < end; use++) {
      const dependent = graph.userAt(use);
      const current = isCurrent(graph.tag[graph.useLink[use]], dependent);
      if (current === graph.useSet[use] >= 0) continue;
      const set = current ? ~graph.useSet[use] : graph.useSet[use];
      graph.useSet[use] = ~graph.useSet[use];
      this.#standing.countLink(set, member, current);
      if (this.#state.hasDoubted) this.#upper.countLink(set, member, current);
      this.#crossed.push(set);
      this.#edited.push(dependent);
    }
  }

  propagate(): Changes {
    const { moved, weakened, mended } = this.#changes;
    moved.length = weakened.length = mended.length = 0;
    const standing = this.#standing.settle(this.#edited, this.#crossed);
    if (this.#state.hasDoubted) this.#publishLevels(this.#upper.settle(this.#edited));
    this.#publishLevels(standing);
    this.#publishSets();
    this.#edited.length = this.#crossed.length = 0;
    return this.#changes;
  }

  level(node: number): Level {
    return this.#state.level[node] as Level;
  }

  isFixed(node: number): boolean {
    return this.#state.fixed[node] === 1;
  }

  /** The level of the node's best set, or 2 if it has none. */
  support(node: number): Level {
    const { firstSet, nextSet } = this.graph;
    let best: Level = firstSet[node] === NONE ? 2 : 0;
    for (let set = firstSet[node]; set !== NONE; set = nextSet[set]) {
      if (this.#holding.missing[set] === 0) return 2;
      if (this.#standing.missing[set] === 0) best = 1;
    }
    return best;
  }

  /** The parts that make up the settled state. Their own fields are all that a copy needs. */
  parts(): object[] {
    return [this.graph, this.#standing, this.#upper, this.#state];
  }

  get #holding(): Layer {
    return this.#state.hasDoubted ? this.#upper : this.#standing;
  }

  #edit(node: number): void {
    const own = this.#state.own[node];
    const first = this.#state.fixed[node] ? NONE : this.graph.firstSet[node];
    const needs = first === NONE ? NOTHING : this.graph.nextSet[first] === NONE ? ITS_SET : A_SET;
    this.#standing.needs[node] = own >= 1 ? needs : NEVER;
    if (this.#state.hasDoubted) this.#upper.needs[node] = own >= 2 ? needs : NEVER;
    this.#edited.push(node);
  }

  #publishLevels(flipped: IntList): void {
    const { level } = this.#state;
    const standing = this.#standing.holds;
    const holding = this.#holding.holds;
    for (let at = 0; at < flipped.length; at++) {
      const node = flipped.values[at];
      const now = standing[node] + holding[node];
      if (now === level[node]) continue;
      level[node] = now;
      this.#changes.moved.push(node);
    }
  }

  #publishSets(): void {
    const { intact, level, fixed } = this.#state;
    const { missing } = this.#standing;
    const { owner } = this.graph;
    const crossed = this.#crossed;
    for (let at = 0; at < crossed.length; at++) {
      const set = crossed.values[at];
      const node = owner[set];
      const now = missing[set] === 0 ? 1 : 0;
      if (now === intact[set] || node === NONE) continue;
      intact[set] = now;
      if (!now && level[node] > 0) this.#changes.weakened.push(node);
      else if (now && fixed[node]) this.#changes.mended.push(node);
    }
  }
}
