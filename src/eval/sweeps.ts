import type { Experiment, Variation } from "./experiment.js";
import type { Scores } from "./measures.js";
import { architectures } from "./memories/all.js";
import { declared } from "./memories/edges.js";
import type { Architecture } from "./memories/memory.js";
import { ledgerMemory } from "./memories/reliance.js";
import type { BoundaryEvent } from "./tasks/episode.js";

const BOUNDARIES = [1, 3, 6, 12];
const HANDOFFS = [1, 2, 4, 8];
const BUDGET_SHARES = [0.25, 0.5, 1, 2, 4];
const ERROR_RATES = [0.05, 0.1, 0.2, 0.3, 0.5];
const SWEPT: readonly BoundaryEvent[] = ["superseded", "revoked"];

/** An architecture's scores at one value of what is varied. */
export interface Point extends Scores {
  readonly architecture: string;
  readonly at: number;
}

/** Large tasks with one thing varied. All but `handoffs` are over the events `superseded` and `revoked`. */
export interface Sweeps {
  readonly boundaries: readonly Point[];
  readonly handoffs: readonly Point[];
  readonly budget: readonly Point[];
  /** A ledger whose edges are `dropped`, `added`, or `both`, at each rate. */
  readonly error: readonly Point[];
}

async function errorSweep(score: Experiment): Promise<Point[]> {
  const points: Point[] = [];
  for (const architecture of ["dropped", "added", "both"]) {
    for (const at of [0, ...ERROR_RATES]) {
      const noise = { dropped: architecture === "added" ? 0 : at, added: architecture === "dropped" ? 0 : at };
      const memory = at === 0 ? architectures.reliance : ledgerMemory(declared(noise));
      points.push({ architecture, at, ...(await score(memory, SWEPT)) });
    }
  }
  return points;
}

export async function runSweeps(
  score: Experiment,
  entrants: [string, Architecture][],
  maxTokens: number,
): Promise<Sweeps> {
  const vary = async (field: keyof Variation, values: readonly number[], events = SWEPT) => {
    const points: Point[] = [];
    for (const at of values)
      for (const [architecture, memory] of entrants)
        points.push({ architecture, at, ...(await score(memory, events, { [field]: at })) });
    return points;
  };
  const budgets = BUDGET_SHARES.map((share) => Math.round(share * maxTokens));
  return {
    budget: await vary("maxTokens", budgets),
    error: await errorSweep(score),
    boundaries: await vary("boundaries", BOUNDARIES),
    handoffs: await vary("handoffs", HANDOFFS, ["handoff"]),
  };
}
