import type fc from "fast-check";

/** The same cases on every run, unless `PROPERTY_SEED` picks others. `PROPERTY_RUNS=50` tries fifty times as many. */
export function runs(usual: number): fc.Parameters<unknown> {
  const { PROPERTY_SEED = 1, PROPERTY_RUNS = 1, PROPERTY_SHRINK } = process.env;
  return {
    seed: Number(PROPERTY_SEED),
    numRuns: Math.ceil(usual * Number(PROPERTY_RUNS)),
    endOnFailure: PROPERTY_SHRINK === "no",
  };
}
