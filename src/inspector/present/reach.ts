/** The starts and all that `next` leads to from them, nearest first. It stops at one more than `most`. */
export function reachableFrom<T>(starts: Iterable<T>, next: (each: T) => Iterable<T>, most = Infinity): Set<T> {
  const found = new Set(starts);
  for (const each of found) for (const further of next(each)) if (found.add(further).size > most) return found;
  return found;
}
