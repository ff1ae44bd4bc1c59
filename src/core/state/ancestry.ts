import { addIfNew, getOrMake } from "../model/collections.js";

/** Who pins whom, by any link, current or not. */
export interface Links {
  membersOf(node: number): readonly number[];
  dependentsOf(node: number): readonly number[];
}

/** A walk in one direction that can be taken up again. */
interface PausedWalk {
  readonly reached: Set<number>;
  readonly waiting: number[];
}

/** Answers what rests on what, for as long as the links stay as they are. */
export class Ancestry {
  readonly #links: Links;
  readonly #up = new Map<number, PausedWalk>();
  readonly #down = new Map<number, PausedWalk>();

  constructor(links: Links) {
    this.#links = links;
  }

  /** An item counts as resting on itself. Walking from both ends in turn costs no more than the shorter walk. */
  restsOn(node: number, ground: number): boolean {
    const [up, down] = [walkFrom(this.#up, node), walkFrom(this.#down, ground)];
    while (!up.reached.has(ground) && !down.reached.has(node)) {
      if (up.waiting.length === 0 || down.waiting.length === 0) return false;
      if (up.reached.size <= down.reached.size) advance(up, (from) => this.#links.membersOf(from));
      else advance(down, (from) => this.#links.dependentsOf(from));
    }
    return true;
  }

  /** The item, and all that it rests on. */
  beneath(node: number): ReadonlySet<number> {
    const up = walkFrom(this.#up, node);
    while (up.waiting.length > 0) advance(up, (from) => this.#links.membersOf(from));
    return up.reached;
  }
}

function walkFrom(walks: Map<number, PausedWalk>, node: number): PausedWalk {
  return getOrMake(walks, node, () => ({ reached: new Set([node]), waiting: [node] }));
}

function advance({ reached, waiting }: PausedWalk, next: (node: number) => readonly number[]): void {
  for (const node of next(waiting.pop() as number)) if (addIfNew(reached, node)) waiting.push(node);
}
