import { IntList, withRoom } from "./arrays.js";
import { type Graph, type Link, NONE } from "./graph.js";

/** What a node needs in order to hold in a layer. */
export const NEVER = 0;
export const A_SET = 1;
export const NOTHING = 2;
/** `A_SET`, where there is only one. Most nodes are so, and can fall without a look at their proof. */
export const ITS_SET = 3;

/**
 * The nodes that hold at one threshold, as the least solution.
 *
 * Counting intact sets is not enough: two nodes that support each other would never fall. So a node that
 * holds remembers the set that proves it, and ranks above every member of that set. Ranks fall along
 * every proof, so every proof ends in a node that needs nothing.
 */
export class Layer {
  needs = new Uint8Array(0);
  holds = new Uint8Array(0);
  proof = new Int32Array(0);
  /** Not 32 bits: entering a long cycle from either end in turn raises its ranks without bound. */
  rank = new Float64Array(0);

  /** For each set, how many members are out or not current. */
  missing = new Int32Array(0);
  /** For each set, at least the rank of its highest member, so that no set is ever read member by member. */
  ceiling = new Float64Array(0);

  /** Nodes that fell, then nodes that rose, in the last `settle`. One that did both is there twice. */
  readonly #flipped = new IntList();
  readonly #graph: Graph;

  constructor(graph: Graph) {
    this.#graph = graph;
  }

  resize(size: number): void {
    this.needs = withRoom(this.needs, size);
    this.holds = withRoom(this.holds, size);
    this.proof = withRoom(this.proof, size);
    this.rank = withRoom(this.rank, size);
  }

  copy(from: Layer): void {
    for (const [name, array] of Object.entries(from)) Object.assign(this, { [name]: array.slice() });
  }

  /** Counts the sets that the graph has just given to `node`. */
  countSets(node: number, sets: readonly (readonly Link[])[]): void {
    const { firstSet, nextSet, setCount } = this.#graph;
    this.missing = withRoom(this.missing, setCount);
    this.ceiling = withRoom(this.ceiling, setCount);
    let set = firstSet[node];
    this.proof[node] = NONE;
    for (const links of sets) {
      this.missing[set] = links.length;
      this.ceiling[set] = 0;
      for (const { member, current } of links) if (current) this.countLink(set, member, true);
      set = nextSet[set];
    }
  }

  /** Counts a link that has become current, or has ceased to be. */
  countLink(set: number, member: number, current: boolean): void {
    if (!this.holds[member]) return;
    this.missing[set] += current ? -1 : 1;
    if (current && this.rank[member] > this.ceiling[set]) this.ceiling[set] = this.rank[member];
  }

  /** Brings the layer up to date after edits, and returns the nodes that may have changed. */
  settle(edited: IntList, crossed?: IntList): IntList {
    const flipped = this.#flipped;
    flipped.length = 0;
    for (let at = 0; at < edited.length; at++) {
      if (this.holds[edited.values[at]]) this.#keepOrDrop(edited.values[at]);
    }
    this.#fall(crossed);
    const fallen = flipped.length;
    for (let at = 0; at < edited.length; at++) this.#tryToRaise(edited.values[at]);
    for (let at = 0; at < fallen; at++) {
      if (this.needs[flipped.values[at]] === A_SET) this.#tryToRaise(flipped.values[at]);
    }
    this.#rise(fallen, crossed);
    return flipped;
  }

  /** Keeps a node if one of its intact sets ranks wholly below it, and so cannot rest on it. */
  #keepOrDrop(node: number): void {
    const { firstSet, nextSet } = this.#graph;
    if (this.needs[node] === NOTHING) {
      this.#ground(node);
      return;
    }
    if (this.needs[node] !== NEVER) {
      // Going round from the last proof passes each set once, however many break in turn.
      const start = this.proof[node] === NONE ? firstSet[node] : this.proof[node];
      let set = start;
      do {
        if (this.missing[set] === 0 && this.ceiling[set] < this.rank[node]) {
          this.proof[node] = set;
          return;
        }
        set = nextSet[set] === NONE ? firstSet[node] : nextSet[set];
      } while (set !== start);
    }
    this.#drop(node);
  }

  #drop(node: number): void {
    this.holds[node] = 0;
    this.#flipped.push(node);
  }

  #fall(crossed?: IntList): void {
    const { useStart, useCount, useSet, owner } = this.#graph;
    const { missing, needs, holds, proof } = this;
    const flipped = this.#flipped;
    for (let at = 0; at < flipped.length; at++) {
      const node = flipped.values[at];
      for (let use = useStart[node], end = use + useCount[node]; use < end; use++) {
        const set = useSet[use];
        if (set < 0 || missing[set]++ > 0) continue;
        crossed?.push(set);
        const user = owner[set];
        if (!holds[user]) continue;
        if (needs[user] === ITS_SET) this.#drop(user);
        else if (proof[user] === set) this.#keepOrDrop(user);
      }
    }
  }

  #tryToRaise(node: number): void {
    if (this.holds[node] || this.needs[node] === NEVER) return;
    if (this.needs[node] === NOTHING) this.#ground(node);
    else {
      const { firstSet, nextSet } = this.#graph;
      let set = firstSet[node];
      while (set !== NONE && this.missing[set] > 0) set = nextSet[set];
      if (set === NONE) return;
      this.proof[node] = set;
      this.rank[node] = this.ceiling[set] + 1;
    }
    this.holds[node] = 1;
    this.#flipped.push(node);
  }

  #rise(from: number, crossed?: IntList): void {
    const { useStart, useCount, useSet, owner } = this.#graph;
    const { missing, ceiling, needs, holds, proof, rank } = this;
    const flipped = this.#flipped;
    for (let at = from; at < flipped.length; at++) {
      const node = flipped.values[at];
      const height = rank[node];
      for (let use = useStart[node], end = use + useCount[node]; use < end; use++) {
        const set = useSet[use];
        if (set < 0) continue;
        if (ceiling[set] < height) ceiling[set] = height;
        if (--missing[set] > 0) continue;
        crossed?.push(set);
        const user = owner[set];
        if (holds[user] || needs[user] === NEVER) continue;
        holds[user] = 1;
        if (needs[user] === A_SET) proof[user] = set;
        rank[user] = ceiling[set] + 1;
        flipped.push(user);
      }
    }
  }

  #ground(node: number): void {
    this.proof[node] = NONE;
    this.rank[node] = 0;
  }
}
