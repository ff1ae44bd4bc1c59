/** Milliseconds that one call of `work` takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Like `timed`, for work that never waits: it leaves out the time that other processes had the CPU. */
export async function cpuTimed(work) {
  const before = process.cpuUsage();
  const elapsed = await timed(work);
  const { user, system } = process.cpuUsage(before);
  // CPU time is too coarse for a short call, and by itself would charge for the collector's threads.
  return elapsed < 1 ? elapsed : Math.min(elapsed, (user + system) / 1000);
}

/**
 * The fastest of at least `runs` calls, in milliseconds; it goes on calling for `forMs`.
 * Other processes only ever add time, so on a shared machine the best run is the steadiest figure.
 */
export async function bestOf(work, { runs = 5, forMs = 300, timer = timed } = {}) {
  const until = performance.now() + forMs;
  let best = Infinity;
  for (let run = 0; run < runs || performance.now() < until; run++) best = Math.min(best, await timer(work));
  return best;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** The results of each piece of work, done `runs` times. They take turns, so that they meet the same load. */
export async function inTurns(runs, works) {
  const results = works.map(() => []);
  for (let run = 0; run < runs; run++) for (const [at, work] of works.entries()) results[at].push(await work(run));
  return results;
}
