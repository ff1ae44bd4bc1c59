/** Keeps count of what can be read again, and has the oldest of it dropped when there is too much. */
export class Cache<Key> {
  readonly #weights = new Map<Key, number>();
  readonly #drop: (key: Key) => void;
  #weight = 0;

  constructor(drop: (key: Key) => void) {
    this.#drop = drop;
  }

  charge(key: Key, weight: number): void {
    this.#weights.set(key, (this.#weights.get(key) ?? 0) + weight);
    this.#weight += weight;
  }

  /** It drops a quarter at a time, since a `Map` is slow to find its first entry after many have gone. */
  fit(most: number): void {
    if (this.#weight <= most) return;
    for (const [key, weight] of this.#weights) {
      if (this.#weight <= most * 0.75) return;
      this.#weights.delete(key);
      this.#weight -= weight;
      this.#drop(key);
    }
  }
}
