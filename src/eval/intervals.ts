import { Random } from "./random.js";

const RESAMPLES = 1000;
const Z_95 = 1.96;

export type Interval = readonly [low: number, high: number];

/** Figures by name, with the 95% interval of each. Both are `null` where a measure does not apply. */
export type WithIntervals<Figures> = Figures & { readonly intervals: Readonly<Record<keyof Figures, Interval | null>> };

type Estimate = { readonly figure: number; readonly interval: Interval } | null;

const round = (value: number): number => Number(value.toFixed(4));
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
export const mean = (values: readonly number[]): number => sum(values) / values.length;

/** A statistic and its bootstrap interval, over units that are independent of each other. */
export function estimateOf<Unit>(units: readonly Unit[], statistic: (sample: readonly Unit[]) => number): Estimate {
  if (units.length === 0) return null;
  const random = new Random("bootstrap");
  const values = Float64Array.from({ length: RESAMPLES }, () => statistic(units.map(() => random.pick(units)))).sort();
  const [low, high] = [values[RESAMPLES * 0.025], values[RESAMPLES * 0.975 - 1]];
  return { figure: round(statistic(units)), interval: [round(low), round(high)] };
}

/** Wilson's interval of a share. Unlike the bootstrap's, it does not shrink to a point when all cases went one way. */
function wilson(share: number, cases: number): Interval {
  const weight = Z_95 ** 2 / cases;
  const spread = Math.sqrt(weight * share * (1 - share) + weight ** 2 / 4);
  const end = (side: number): number => round((share + weight / 2 + side * spread) / (1 + weight));
  return [end(-1), end(1)];
}

/**
 * A share of all the groups' cases together. One group's cases tend to go the same way, which a bootstrap over groups
 * allows for. Where Wilson's interval reaches further, as it does after a perfect score, its end is taken.
 */
export function pooledShare(groups: readonly { readonly part: number; readonly whole: number }[]): Estimate {
  const cases = (sample: typeof groups): number => sum(sample.map(({ whole }) => whole));
  const share = (sample: typeof groups): number => sum(sample.map(({ part }) => part)) / cases(sample);
  const relevant = groups.filter(({ whole }) => whole > 0);
  const estimate = estimateOf(relevant, share);
  if (!estimate) return null;
  const ends = [...estimate.interval, ...wilson(share(relevant), cases(relevant))];
  return { ...estimate, interval: [Math.min(...ends), Math.max(...ends)] };
}

export function withIntervals<Name extends string>(estimates: Readonly<Record<Name, Estimate>>) {
  const all = (part: "figure" | "interval") =>
    Object.fromEntries(Object.entries<Estimate>(estimates).map(([name, each]) => [name, each?.[part] ?? null]));
  return { ...all("figure"), intervals: all("interval") } as WithIntervals<Readonly<Record<Name, number | null>>>;
}
