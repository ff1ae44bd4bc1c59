import { addTo } from "../../model/collections.js";
import type { WriteKind } from "./write-kinds.js";

const ANY = Symbol("any key");
const GROWS = Symbol("grows");

/** The places that a step or its helpers write to, and what they store there. */
export class StepWrites {
  readonly #holders = new Map<unknown, Map<unknown, Set<WriteKind>>>();
  /** Rises with each write that is new. */
  size = 0;

  /**
   * One property, or one variable of a scope. An entry is under a key that other steps choose otherwise, as in
   * `cache[id]`. The other entries still count one by one.
   */
  add(holder: unknown, key: unknown, kinds: readonly WriteKind[], isEntry = false): void {
    const keys = this.#holders.get(holder) ?? new Map();
    this.#holders.set(holder, keys);
    for (const each of isEntry ? [key, GROWS] : [key]) {
      for (const kind of ["edit", ...kinds.map((kind) => (isEntry && kind === "made" ? "fetched" : kind))]) {
        if (!keys.get(each)?.has(kind)) this.size++;
        addTo(keys, each, kind);
      }
    }
  }

  addAll(holder: unknown, kinds: readonly WriteKind[]): void {
    this.add(holder, ANY, kinds, true);
  }

  has(holder: unknown, key: unknown): boolean {
    const keys = this.#holders.get(holder);
    return keys !== undefined && (keys.has(key) || keys.has(ANY));
  }

  /** What is stored under this very key. */
  storedAt(holder: unknown, key: unknown): ReadonlySet<WriteKind> | undefined {
    return this.#holders.get(holder)?.get(key);
  }

  /** What is stored in an object that gains or loses entries. */
  storedIn(holder: unknown): ReadonlySet<WriteKind> | undefined {
    return this.storedAt(holder, GROWS);
  }

  covers(holder: unknown): boolean {
    return this.storedIn(holder) !== undefined;
  }

  get holders(): Iterable<unknown> {
    return this.#holders.keys();
  }

  keysOf(holder: unknown): unknown[] {
    return [...(this.#holders.get(holder)?.keys() ?? [])];
  }

  touches(objects: ReadonlySet<unknown>): boolean {
    return [...this.holders].some((holder) => objects.has(holder));
  }
}
