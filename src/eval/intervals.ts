import { Random } from "./random.js";

const RESAMPLES = 1000;
const Z_95 = 1.96;

export type Interval = readonly [low: number, high: number];

export const round = (value: number): number => Number(value.toFixed(4));
export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
export const mean = (values: readonly number[]): number => sum(values) / values.length;

/** The 95% bootstrap interval of a statistic over units that are independent of each other. */
export function bootstrap<Unit>(units: readonly Unit[], statistic: (sample: readonly Unit[]) => number): Interval {
  const random = new Random("bootstrap");
  const values = Float64Array.from({ length: RESAMPLES }, () => statistic(units.map(() => random.pick(units)))).sort();
  return [round(values[RESAMPLES * 0.025]), round(values[RESAMPLES * 0.975 - 1])];
}

/** Wilson's 95% interval of a share. Unlike the bootstrap's, it does not shrink to a point when all cases went one way. */
export function wilson(share: number, cases: number): Interval {
  const weight = Z_95 ** 2 / cases;
  const spread = Math.sqrt(weight * share * (1 - share) + weight ** 2 / 4);
  const end = (side: number): number => round((share + weight / 2 + side * spread) / (1 + weight));
  return [end(-1), end(1)];
}
