import { countFitting } from "../model/collections.js";

/** Sorting costs about as much as this many passes over the ids, so a few questions never pay for it. */
const PASSES_PER_SORT = 32;

/** Finds ids by how they begin. The older ids are kept sorted, and the newer ones are read through. */
export class PrefixIndex {
  #sorted: number[] = [];
  #readThrough = 0;

  /** In no fixed order. */
  find(names: readonly string[], prefix: string): number[] {
    this.#readThrough += names.length - this.#sorted.length;
    if (this.#readThrough > PASSES_PER_SORT * names.length) this.#sort(names);
    const sorted = this.#sorted;
    let low = countFitting(sorted.length, (at) => names[sorted[at]] < prefix);
    const nodes: number[] = [];
    while (low < sorted.length && names[sorted[low]].startsWith(prefix)) nodes.push(sorted[low++]);
    for (let node = sorted.length; node < names.length; node++) if (names[node].startsWith(prefix)) nodes.push(node);
    return nodes;
  }

  truncate(size: number): void {
    if (this.#sorted.length > size) this.#sorted = this.#sorted.filter((node) => node < size);
  }

  #sort(names: readonly string[]): void {
    for (let node = this.#sorted.length; node < names.length; node++) this.#sorted.push(node);
    this.#sorted.sort((a, b) => (names[a] < names[b] ? -1 : 1));
    this.#readThrough = 0;
  }
}
