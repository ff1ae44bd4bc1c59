import { appendTo } from "../model/collections.js";
import { digest } from "../model/json.js";
import type { Content, Version } from "./record.js";

function keyOf({ text, data, force, fingerprint }: Content): string {
  return digest({ text, data, force, fingerprint });
}

/** The earlier versions of one item, oldest first. */
export class Lineage {
  readonly versions: Version[];
  /** Built when first needed, so that an item revised many times is not searched from end to end each time. */
  readonly #byContent = new Map<string, Version[]>();
  #indexed = 0;

  constructor(versions: Version[] = []) {
    this.versions = versions;
  }

  pop(): void {
    const last = this.versions.pop();
    if (!last || this.#indexed <= this.versions.length) return;
    this.#byContent.get(keyOf(last))?.pop();
    this.#indexed--;
  }

  /** The last version that `fits`, where those that fit come before those that do not. */
  last(fits: (version: Version) => boolean): Version | undefined {
    let [low, high] = [0, this.versions.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (fits(this.versions[middle])) low = middle + 1;
      else high = middle;
    }
    return this.versions[low - 1];
  }

  lastWith(content: Content): Version | undefined {
    for (; this.#indexed < this.versions.length; this.#indexed++) {
      const version = this.versions[this.#indexed];
      appendTo(this.#byContent, keyOf(version), version);
    }
    return this.#byContent.get(keyOf(content))?.at(-1);
  }
}
