/** Milliseconds that one call of `work` takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * The fastest of at least `runs` calls, in milliseconds; it goes on calling for `forMs`.
 * Other processes only ever add time, so on a shared machine the best run is the steadiest figure.
 */
export async function bestOf(work, { runs = 5, forMs = 300 } = {}) {
  const until = performance.now() + forMs;
  let best = Infinity;
  for (let run = 0; run < runs || performance.now() < until; run++) best = Math.min(best, await timed(work));
  return best;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
