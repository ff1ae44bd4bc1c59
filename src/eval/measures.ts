import type { Answer } from "./agents/agent.js";
import { estimateOf, mean, type WithIntervals, withIntervals } from "./intervals.js";
import type { Episode } from "./tasks/episode.js";

/** Shares from 0 to 1, and then costs. A measure is `null` where it does not apply. */
export interface Measures {
  /** Of the values asked for, those given as they are now. */
  readonly accuracy: number | null;
  /** Of the work that had to be looked at again, what was. */
  readonly recall: number | null;
  /** Of the work that was looked at again, what had to be. */
  readonly precision: number | null;
  /** The harmonic mean of the two. */
  readonly f1: number | null;
  /** Of the work that still held, what was left alone. */
  readonly preservation: number | null;
  /** Of the actions that had happened, those run again. */
  readonly duplication: number | null;
  /** Of the actions that had not happened, those not run. */
  readonly omission: number | null;
  /** The rules both named and in force, over the rules that were either. */
  readonly constraints: number | null;
  /** Work reopened, actions run, and questions put to the outside. */
  readonly actions: number | null;
  /** Calls of the memory's `search`. */
  readonly searches: number | null;
  /** What the memory showed the agent. */
  readonly tokens: number | null;
}

/** Means over tasks, each with its 95% bootstrap interval. */
export type Scores = WithIntervals<Measures>;

export interface Usage {
  inquiries: number;
  searches: number;
  tokens: number;
}

const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);

function share<T>(all: Iterable<T>, fits: (one: T) => boolean): number | null {
  const list = [...all];
  return ratio(list.filter(fits).length, list.length);
}

export function measure({ question, truth }: Episode, answer: Answer, usage: Usage): Measures {
  const [reopen, run, rules] = [answer.reopen, answer.run, answer.rules].map((names) => new Set(names));
  const reopened = [...truth.work].filter((name) => reopen.has(name));
  const hits = reopened.filter((name) => truth.affected.has(name)).length;
  const sound = [...truth.work].filter((name) => !truth.affected.has(name));
  const hasChange = question.subjects.length > 0;
  const [past, due] = [true, false].map((did) => question.actions.filter((name) => truth.happened.has(name) === did));
  return {
    accuracy: share(truth.values, ([name, value]) => answer.values[name] === value),
    recall: ratio(hits, truth.affected.size),
    precision: hasChange ? ratio(hits, reopened.length) : null,
    f1: truth.affected.size > 0 ? ratio(2 * hits, truth.affected.size + reopened.length) : null,
    preservation: share(sound, (name) => !reopen.has(name)),
    duplication: share(past, (name) => run.has(name)),
    omission: share(due, (name) => !run.has(name)),
    constraints: share(new Set([...rules, ...truth.rules]), (name) => rules.has(name) && truth.rules.has(name)),
    actions: reopened.length + run.size + usage.inquiries,
    searches: usage.searches,
    tokens: usage.tokens,
  };
}

/** Each task gives one trial or several, and counts once: its own trials are not independent of each other. */
export function scoresOf(tasks: readonly (readonly Measures[])[]): Scores {
  const estimates = (Object.keys(tasks[0][0] ?? {}) as (keyof Measures)[]).map((name) => {
    const values = tasks.map((trials) => trials.flatMap((trial) => trial[name] ?? []));
    return [name, estimateOf(values.filter((own) => own.length > 0).map(mean), mean)];
  });
  return withIntervals<keyof Measures>(Object.fromEntries(estimates));
}
