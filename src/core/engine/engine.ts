import { IntList, withRoom } from "./arrays.js";
import { Graph, type Link, NONE } from "./graph.js";
import { A_SET, IN_DOUBT, ITS_SET, Layer, NEVER, NOTHING } from "./layer.js";

/** Holds (2), doubtful (1) or out (0). */
export type Level = 0 | 1 | 2;

/** What one `propagate` changed. The lists are in no fixed order, and last until the next call. */
class Propagated {
  /** Nodes whose level changed, each once. */
  readonly moved = new IntList();
  /** Nodes that are not out, and one of whose sets fell to 0. */
  readonly weakened = new IntList();
  /** Fixed nodes one of whose sets rose from 0. */
  readonly mended = new IntList();
}

/**
 * Levels over integer nodes: `level = min(own, the best set's weakest member)`, as the least solution.
 * Edits take hold together at the next `propagate`, whose cost follows the nodes whose proof changed.
 */
export class Engine {
  readonly graph = new Graph();
  readonly #layer = new Layer(this.graph);
  #state = {
    own: new Uint8Array(0),
    fixed: new Uint8Array(0),
    level: new Uint8Array(0),
    /** For each set, whether it was above 0 after the last `propagate`. */
    intact: new Uint8Array(0),
    blocked: new Uint8Array(0),
  };
  readonly #edited = new IntList();
  readonly #crossed = new IntList();
  readonly #changes = new Propagated();

  /** New nodes are out and have no sets. Nodes that are cut off must be so again first. */
  resize(size: number): void {
    const state = this.#state;
    this.graph.resize(size);
    this.#layer.resize(size);
    state.own = withRoom(state.own, size);
    state.fixed = withRoom(state.fixed, size);
    state.level = withRoom(state.level, size);
  }

  /** A `fixed` node has its own level whatever its sets come to. */
  setOwn(node: number, own: Level, fixed = false): void {
    this.#state.own[node] = own;
    this.#state.fixed[node] = Number(fixed);
    this.#edit(node);
  }

  setSets(node: number, sets: readonly (readonly Link[])[]): void {
    this.cutSets(node);
    this.addSets(node, sets);
  }

  /** Gives a node more sets, after those that it has. */
  addSets(node: number, sets: readonly (readonly Link[])[]): void {
    const state = this.#state;
    for (const links of sets) {
      const set = this.graph.addSet(node, links);
      this.#layer.countSet(set, links);
      state.intact = withRoom(state.intact, set + 1);
      state.blocked = withRoom(state.blocked, set + 1);
      state.intact[set] = Number(this.#layer.missing[set] === 0);
      state.blocked[set] = 0;
    }
    this.#edit(node);
  }

  /** Takes away a node's last `count` sets, or all of them. */
  cutSets(node: number, count?: number): void {
    this.graph.cutSets(node, count ? (this.graph.setNumbers(node).at(-count - 1) ?? NONE) : NONE);
    this.#layer.proof[node] = NONE;
    this.#edit(node);
  }

  /** A blocked set counts as having one more member, which is out. New sets are not blocked. */
  block(set: number, isBlocked: boolean): void {
    const change = Number(isBlocked) - this.#state.blocked[set];
    if (change === 0) return;
    this.#state.blocked[set] += change;
    this.#layer.missing[set] += change;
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
      this.#layer.countLink(set, member, current);
      this.#crossed.push(set);
      this.#edited.push(dependent);
    }
  }

  propagate(): Propagated {
    const { moved, weakened, mended } = this.#changes;
    moved.length = weakened.length = mended.length = 0;
    this.#publishLevels(this.#layer.settle(this.#edited, this.#crossed));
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
    let best = firstSet[node] === NONE ? 2 : 0;
    for (let set = firstSet[node]; set !== NONE && best < 2; set = nextSet[set]) {
      best = Math.max(best, this.#layer.levelOfSet(set));
    }
    return best as Level;
  }

  /**
   * The parts that make up the settled state. Their own fields are all that a copy needs. A long loop reads each array
   * from its field every time, since a snapshot's stand-in for the array may be replaced meanwhile.
   */
  parts(): object[] {
    return [this.graph, this.#layer, this.#state];
  }

  #edit(node: number): void {
    const own = this.#state.own[node];
    const first = this.#state.fixed[node] ? NONE : this.graph.firstSet[node];
    const needs = first === NONE ? NOTHING : this.graph.nextSet[first] === NONE ? ITS_SET : A_SET;
    this.#layer.needs[node] = own === 0 ? NEVER : own === 1 ? needs + IN_DOUBT : needs;
    this.#edited.push(node);
  }

  #publishLevels(flipped: IntList): void {
    for (let at = 0; at < flipped.length; at++) {
      const node = flipped.values[at];
      if (this.#layer.level[node] === this.#state.level[node]) continue;
      this.#state.level[node] = this.#layer.level[node];
      this.#changes.moved.push(node);
    }
  }

  #publishSets(): void {
    const state = this.#state;
    for (let at = 0; at < this.#crossed.length; at++) {
      const set = this.#crossed.values[at];
      const node = this.graph.owner[set];
      const now = this.#layer.missing[set] === 0 ? 1 : 0;
      if (now === state.intact[set] || node === NONE) continue;
      state.intact[set] = now;
      if (!now && state.level[node] > 0) this.#changes.weakened.push(node);
      else if (now && state.fixed[node]) this.#changes.mended.push(node);
    }
  }
}
