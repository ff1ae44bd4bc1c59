import type fc from "fast-check";
import { vi } from "vitest";

const { PROPERTY_SEED = 1, PROPERTY_RUNS = 1, PROPERTY_SHRINK } = process.env;
if (Number(PROPERTY_RUNS) > 1) vi.setConfig({ testTimeout: 0 });

/** The same cases on every run, unless `PROPERTY_SEED` picks others. `PROPERTY_RUNS=50` tries fifty times as many. */
export function runs(usual: number): fc.Parameters<unknown> {
  return {
    seed: Number(PROPERTY_SEED),
    numRuns: Math.ceil(usual * Number(PROPERTY_RUNS)),
    endOnFailure: PROPERTY_SHRINK === "no",
  };
}
