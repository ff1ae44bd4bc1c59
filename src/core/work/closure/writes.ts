import { addTo } from "../../model/collections.js";

const ANY = Symbol("any key");
const GROWS = Symbol("grows");

/** The places that a step or its helpers write to. What they hold is the step's own doing, and so no input of it. */
export class Writes {
  readonly #keys = new Map<unknown, Set<unknown>>();
  /** Rises with each place that is new. */
  size = 0;

  /** One property, or one variable of a scope. */
  add(holder: unknown, key: unknown): void {
    if (this.#keys.get(holder)?.has(key)) return;
    addTo(this.#keys, holder, key);
    this.size++;
  }

  /** An entry under a key that other steps choose otherwise, as in `cache[id]`. The other entries still count one by one. */
  addEntry(holder: unknown, key: unknown): void {
    this.add(holder, key);
    this.add(holder, GROWS);
  }

  addAll(holder: unknown): void {
    this.addEntry(holder, ANY);
  }

  has(holder: unknown, key: unknown): boolean {
    const keys = this.#keys.get(holder);
    return keys !== undefined && (keys.has(key) || keys.has(ANY));
  }

  touches(objects: ReadonlySet<unknown>): boolean {
    return [...this.#keys.keys()].some((holder) => objects.has(holder));
  }

  /** Whether the object as a whole says nothing. */
  covers(holder: unknown): boolean {
    return this.#keys.get(holder)?.has(GROWS) ?? false;
  }
}
