import { withRoom } from "./arrays.js";

export const NONE = -1;

/** A member of a set. `tag` is the caller's; a link that is not `current` counts as out. */
export interface Link {
  readonly member: number;
  readonly tag: number;
  readonly current: boolean;
}

/** Nodes, their alternative sets, and each node's uses in one contiguous run. It knows nothing of levels. */
export class Graph {
  size = 0;
  firstSet = new Int32Array(0);
  lastSet = new Int32Array(0);
  /**
   * At least the highest of a node's members. If that is below the node, creation order already has its supports first.
   */
  lastMember = new Int32Array(0);
  useStart = new Int32Array(0);
  useCount = new Int32Array(0);
  useRoom = new Int32Array(0);

  setCount = 0;
  owner = new Int32Array(0);
  nextSet = new Int32Array(0);
  linkStart = new Int32Array(0);
  linkCount = new Int32Array(0);

  linkEnd = 0;
  member = new Int32Array(0);
  tag = new Int32Array(0);
  /** Where a link stands among its member's uses, so that it can be removed without a search. */
  slot = new Int32Array(0);

  useEnd = 0;
  /** A use is a link as its member sees it. Here is the link's set, or `~set` when the link is not current. */
  useSet = new Int32Array(0);
  useLink = new Int32Array(0);

  /** Removed sets by their size, and outgrown runs of uses by their room: undoing a change must not leak. */
  spareSets = new Map<number, number[]>();
  spareRuns = new Map<number, number[]>();

  resize(size: number): void {
    this.firstSet = withRoom(this.firstSet, size).fill(NONE, this.size, size);
    this.lastSet = withRoom(this.lastSet, size);
    this.lastMember = withRoom(this.lastMember, size);
    this.useStart = withRoom(this.useStart, size);
    this.useCount = withRoom(this.useCount, size);
    this.useRoom = withRoom(this.useRoom, size);
    this.size = size;
  }

  /** Removes a node's sets after `last`, or all of them for `NONE`. */
  cutSets(node: number, last: number): void {
    const first = last === NONE ? this.firstSet[node] : this.nextSet[last];
    for (let set = first; set !== NONE; set = this.nextSet[set]) this.#removeSet(set);
    this.lastSet[node] = last;
    if (last === NONE) this.firstSet[node] = this.lastMember[node] = NONE;
    else this.nextSet[last] = NONE;
  }

  addSet(node: number, links: readonly Link[]): number {
    const set = this.#makeSet(node, links);
    if (this.firstSet[node] === NONE) this.firstSet[node] = set;
    else this.nextSet[this.lastSet[node]] = set;
    this.nextSet[set] = NONE;
    this.lastSet[node] = set;
    return set;
  }

  linksOf(set: number): Link[] {
    const links: Link[] = [];
    for (let link = this.linkStart[set], end = link + this.linkCount[set]; link < end; link++) {
      const member = this.member[link];
      links.push({ member, tag: this.tag[link], current: this.useSet[this.useStart[member] + this.slot[link]] >= 0 });
    }
    return links;
  }

  setsOf(node: number): Link[][] {
    return this.setNumbers(node).map((set) => this.linksOf(set));
  }

  hasSets(node: number): boolean {
    return this.firstSet[node] !== NONE;
  }

  /** The number of each of a node's sets, in order. */
  setNumbers(node: number): number[] {
    const sets: number[] = [];
    for (let set = this.firstSet[node]; set !== NONE; set = this.nextSet[set]) sets.push(set);
    return sets;
  }

  /** Whatever `node` pins, once for each link. */
  membersOf(node: number): number[] {
    return this.setsOf(node).flatMap((links) => links.map(({ member }) => member));
  }

  /** The tags of the links to `member`, by the number of their set. */
  tagsBySet(member: number): Map<number, number[]> {
    const tags = new Map<number, number[]>();
    for (let use = this.useStart[member], end = use + this.useCount[member]; use < end; use++) {
      const set = this.useSet[use] < 0 ? ~this.useSet[use] : this.useSet[use];
      const ofSet = [this.tag[this.useLink[use]], ...(tags.get(set) ?? [])].sort((a, b) => a - b);
      tags.set(set, ofSet);
    }
    return tags;
  }

  /** The node that makes a use. */
  userAt(use: number): number {
    const set = this.useSet[use];
    return this.owner[set < 0 ? ~set : set];
  }

  /** Whatever pins `node`, once for each link, in no fixed order. */
  dependentsOf(node: number): number[] {
    return Array.from({ length: this.useCount[node] }, (_, at) => this.userAt(this.useStart[node] + at));
  }

  /** The given nodes and all that rests on them, by any link. */
  downstreamOf(nodes: Iterable<number>): Set<number> {
    const reached = new Set(nodes);
    for (const node of reached) {
      for (let use = this.useStart[node], end = use + this.useCount[node]; use < end; use++) {
        reached.add(this.userAt(use));
      }
    }
    return reached;
  }

  #makeSet(node: number, links: readonly Link[]): number {
    const set = this.spareSets.get(links.length)?.pop() ?? this.#newSet(links.length);
    this.owner[set] = node;
    let link = this.linkStart[set];
    for (const { member, tag, current } of links) {
      if (this.useCount[member] === this.useRoom[member]) this.#moveUses(member);
      const slot = this.useCount[member]++;
      this.useSet[this.useStart[member] + slot] = current ? set : ~set;
      this.useLink[this.useStart[member] + slot] = link;
      this.member[link] = member;
      this.tag[link] = tag;
      this.slot[link++] = slot;
      if (member > this.lastMember[node]) this.lastMember[node] = member;
    }
    return set;
  }

  #newSet(size: number): number {
    const set = this.setCount++;
    this.owner = withRoom(this.owner, this.setCount);
    this.nextSet = withRoom(this.nextSet, this.setCount);
    this.linkStart = withRoom(this.linkStart, this.setCount);
    this.linkCount = withRoom(this.linkCount, this.setCount);
    this.linkStart[set] = this.linkEnd;
    this.linkCount[set] = size;
    this.linkEnd += size;
    this.member = withRoom(this.member, this.linkEnd);
    this.tag = withRoom(this.tag, this.linkEnd);
    this.slot = withRoom(this.slot, this.linkEnd);
    return set;
  }

  #removeSet(set: number): void {
    for (let link = this.linkStart[set], end = link + this.linkCount[set]; link < end; link++) {
      const member = this.member[link];
      const hole = this.useStart[member] + this.slot[link];
      const last = this.useStart[member] + --this.useCount[member];
      this.useSet[hole] = this.useSet[last];
      this.useLink[hole] = this.useLink[last];
      this.slot[this.useLink[hole]] = this.slot[link];
    }
    this.owner[set] = NONE;
    keep(this.spareSets, this.linkCount[set], set);
  }

  #moveUses(node: number): void {
    const from = this.useStart[node];
    const count = this.useCount[node];
    const room = Math.max(2, count * 2);
    let to = this.spareRuns.get(room)?.pop();
    if (to === undefined) {
      to = this.useEnd;
      this.useEnd += room;
      this.useSet = withRoom(this.useSet, this.useEnd);
      this.useLink = withRoom(this.useLink, this.useEnd);
    }
    for (let at = 0; at < count; at++) {
      this.useSet[to + at] = this.useSet[from + at];
      this.useLink[to + at] = this.useLink[from + at];
    }
    if (count > 0) keep(this.spareRuns, count, from);
    this.useStart[node] = to;
    this.useRoom[node] = room;
  }
}

function keep(spares: Map<number, number[]>, size: number, spare: number): void {
  const ofSize = spares.get(size);
  if (ofSize) ofSize.push(spare);
  else spares.set(size, [spare]);
}
