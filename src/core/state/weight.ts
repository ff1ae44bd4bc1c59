/** About how many bytes a JSON value takes. The limit on nesting bounds the recursion. */
export function weigh(value: unknown): number {
  if (typeof value === "string") return 8 + value.length;
  if (typeof value !== "object" || value === null) return 8;
  let weight = 16;
  // V8 copies a frozen array and goes through the copy many times faster than it goes through the array.
  if (Array.isArray(value)) for (const element of [...value]) weight += weigh(element);
  else for (const key in value) weight += key.length + weigh(value[key as keyof object]);
  return weight;
}

/** The weight of the fields that an object does not share with another. */
export function weighBeside<T extends object>(value: T, other: T | undefined): number {
  let weight = 64;
  for (const key in value) if (value[key] !== other?.[key]) weight += weigh(value[key]);
  return weight;
}

/** Keeps count of what can be read again, and has the oldest of it dropped when there is too much. */
export class CacheBudget<Key> {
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
