import { IntList, withRoom } from "./arrays.js";
import { type Graph, type Link, NONE } from "./graph.js";

/** What a node needs in order to stand. */
export const NEVER = 0;
export const A_SET = 1;
export const NOTHING = 2;
/** `A_SET`, where there is only one. Most nodes are so, and can fall without a look at their proof. */
export const ITS_SET = 3;
/** Added to any of those: the node is doubtful however well its sets hold. */
export const IN_DOUBT = 4;

const shapeOf = (needs: number): number => needs & ~IN_DOUBT;
const bestOf = (needs: number): number => (needs === NEVER ? 0 : needs & IN_DOUBT ? 1 : 2);

/**
 * The level of each node, as the least solution.
 *
 * Counting intact sets is not enough: two nodes that support each other would never fall. So a node that
 * stands remembers the set that proves it, and ranks above every member of that set that has its own level.
 * Along every proof the level rises or the rank falls, so every proof ends in a node that needs nothing.
 *
 * A node never steps down from 2 to 1. It falls to 0, and rises again as far as it can. So one proof
 * answers for both levels, and doubt costs nothing where it does not reach.
 */
export class Layer {
  needs = new Uint8Array(0);
  level = new Uint8Array(0);
  proof = new Int32Array(0);
  /** Not 32 bits: entering a long cycle from either end in turn raises its ranks without bound. */
  rank = new Float64Array(0);

  /** For each set, how many members are out or not current. */
  missing = new Int32Array(0);
  /** For each set, how many of its current members are doubtful. */
  shaky = new Int32Array(0);
  /** How many nodes `shaky` counts. While none does, a repair need not touch that memory. */
  doubtful = 0;
  /** For each set, at least the rank of its highest member, so that no set is ever read member by member. */
  ceiling = new Float64Array(0);

  /** Nodes that fell, then nodes that rose, in the last `settle`. One may be there three times. */
  readonly #moved = new IntList();
  /** For each entry of `#moved`, its change to `shaky`: 1 if the node came to level 1, and -1 if it left that level. */
  readonly #doubt = new IntList();
  readonly #graph: Graph;

  constructor(graph: Graph) {
    this.#graph = graph;
  }

  resize(size: number): void {
    this.needs = withRoom(this.needs, size);
    this.level = withRoom(this.level, size);
    this.proof = withRoom(this.proof, size);
    this.rank = withRoom(this.rank, size);
  }

  /** Counts a set that the graph has just made. */
  countSet(set: number, links: readonly Link[]): void {
    this.missing = withRoom(this.missing, set + 1);
    this.shaky = withRoom(this.shaky, set + 1);
    this.ceiling = withRoom(this.ceiling, set + 1);
    this.missing[set] = links.length;
    this.shaky[set] = this.ceiling[set] = 0;
    for (const { member, current } of links) if (current) this.countLink(set, member, true);
  }

  /** Counts a link that has become current, or has ceased to be. */
  countLink(set: number, member: number, current: boolean): void {
    if (this.level[member] === 0) return;
    this.missing[set] += current ? -1 : 1;
    if (this.level[member] === 1) this.shaky[set] += current ? 1 : -1;
    if (current && this.rank[member] > this.ceiling[set]) this.ceiling[set] = this.rank[member];
  }

  levelOfSet(set: number): number {
    return this.missing[set] > 0 ? 0 : this.shaky[set] > 0 ? 1 : 2;
  }

  /** Brings the levels up to date after edits, and returns the nodes that may have changed. */
  settle(edited: IntList, crossed: IntList): IntList {
    const moved = this.#moved;
    moved.length = this.#doubt.length = 0;
    edited.each((node) => this.#keepOrDrop(node));
    this.#fall(crossed);
    const fallen = moved.length;
    edited.each((node) => this.#tryToRaise(node));
    for (let at = 0; at < fallen; at++) {
      if (shapeOf(this.needs[moved.values[at]]) === A_SET) this.#tryToRaise(moved.values[at]);
    }
    this.#rise(fallen, crossed);
    return moved;
  }

  /**
   * A node keeps its level if it has a set that is as strong, and whose members all rank below it and so cannot rest on
   * it.
   */
  #keepOrDrop(node: number): void {
    const { firstSet, nextSet } = this.#graph;
    const level = this.level[node];
    if (level === 0) return;
    if (bestOf(this.needs[node]) >= level) {
      if (shapeOf(this.needs[node]) === NOTHING) {
        this.proof[node] = NONE;
        this.rank[node] = 0;
        return;
      }
      // The search starts at the last proof. When a node's sets break one after another, each is then passed only once.
      const start = this.proof[node] === NONE ? firstSet[node] : this.proof[node];
      let set = start;
      do {
        if (this.levelOfSet(set) >= level && this.ceiling[set] < this.rank[node]) {
          this.proof[node] = set;
          return;
        }
        set = nextSet[set] === NONE ? firstSet[node] : nextSet[set];
      } while (set !== start);
    }
    this.#move(node, 0);
  }

  #move(node: number, level: number): void {
    this.#moved.push(node);
    this.#doubt.push((level & 1) - (this.level[node] & 1));
    this.level[node] = level;
  }

  #fall(crossed: IntList): void {
    const [graph, moved] = [this.#graph, this.#moved];
    for (let at = 0; at < moved.length; at++) {
      const node = moved.values[at];
      const wasDoubtful = this.#doubt.values[at] !== 0;
      if (wasDoubtful) this.doubtful--;
      for (let use = graph.useStart[node], end = use + graph.useCount[node]; use < end; use++) {
        const set = graph.useSet[use];
        if (set < 0) continue;
        if (wasDoubtful) this.shaky[set]--;
        if (this.missing[set]++ > 0) continue;
        crossed.push(set);
        const user = graph.owner[set];
        if (this.level[user] === 0) continue;
        if (shapeOf(this.needs[user]) === ITS_SET) this.#move(user, 0);
        else if (this.proof[user] === set) this.#keepOrDrop(user);
      }
    }
  }

  #tryToRaise(node: number): void {
    const best = bestOf(this.needs[node]);
    if (this.level[node] >= best) return;
    if (shapeOf(this.needs[node]) === NOTHING) {
      this.proof[node] = NONE;
      this.rank[node] = 0;
      this.#move(node, best);
      return;
    }
    const graph = this.#graph;
    for (let set = graph.firstSet[node]; set !== NONE && this.level[node] < best; set = graph.nextSet[set])
      this.#raiseBy(node, set, this.levelOfSet(set));
  }

  #raiseBy(node: number, set: number, support: number): void {
    const needs = this.needs[node];
    const level = Math.min(bestOf(needs), support);
    if (level <= this.level[node]) return;
    if (shapeOf(needs) === A_SET) this.proof[node] = set;
    this.rank[node] = this.ceiling[set] + 1;
    this.#move(node, level);
  }

  #rise(from: number, crossed: IntList): void {
    const [graph, moved] = [this.#graph, this.#moved];
    for (let at = from; at < moved.length; at++) {
      const node = moved.values[at];
      const doubt = this.#doubt.values[at];
      const height = this.rank[node];
      this.doubtful += doubt;
      for (let use = graph.useStart[node], end = use + graph.useCount[node]; use < end; use++) {
        const set = graph.useSet[use];
        if (set < 0) continue;
        if (this.ceiling[set] < height) this.ceiling[set] = height;
        if (doubt !== 0) this.shaky[set] += doubt;
        // A node that comes up from level 1 was not missing.
        if ((doubt < 0 ? this.missing[set] : --this.missing[set]) > 0) continue;
        crossed.push(set);
        this.#raiseBy(graph.owner[set], set, (doubt < 0 || this.doubtful > 0) && this.shaky[set] > 0 ? 1 : 2);
      }
    }
  }
}
