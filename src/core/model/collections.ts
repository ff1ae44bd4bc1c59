/** Adds a value to the list under a key, which it starts if need be. */
export function appendTo<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Value>(values: Iterable<Value>, keyOf: (value: Value) => Key): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const value of values) appendTo(groups, keyOf(value), value);
  return groups;
}

/** Adds a value to a set, and says whether it was new there. */
export function addIfNew<Value>(set: Set<Value>, value: Value): boolean {
  if (set.has(value)) return false;
  set.add(value);
  return true;
}

/** Adds a value to the set under a key, which it starts if need be. */
export function addTo<Key, Value>(sets: Map<Key, Set<Value>>, key: Key, value: Value): void {
  sets.set(key, (sets.get(key) ?? new Set<Value>()).add(value));
}

/** Undoes `addTo`, and leaves no empty set behind. */
export function removeFrom<Key, Value>(sets: Map<Key, Set<Value>>, key: Key, value: Value): void {
  const set = sets.get(key);
  if (set?.delete(value) && set.size === 0) sets.delete(key);
}

/** The value under a key, which `make` supplies the first time. */
export function getOrMake<Key, Value>(values: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!values.has(key)) values.set(key, make());
  return values.get(key) as Value;
}

/** A function that calls `make` the first time, and gives that same value from then on. */
export function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}

/** Numbers, each once, smallest first. For nodes, that is creation order. */
export function ascending(numbers: Iterable<number>): number[] {
  return [...numbers].sort((a, b) => a - b).filter((number, at, sorted) => number !== sorted[at - 1]);
}

/** How many of `count` things fit, where those that fit come first. It halves the range at each look. */
export function countFitting(count: number, fits: (at: number) => boolean): number {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (fits(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The starts and all that `next` leads to from them, nearest first. It stops at one more than `most`. */
export function reachableFrom<T>(starts: Iterable<T>, next: (each: T) => Iterable<T>, most = Infinity): Set<T> {
  const found = new Set(starts);
  for (const each of found) for (const further of next(each)) if (found.add(further).size > most) return found;
  return found;
}
