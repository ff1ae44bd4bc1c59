import pLimit from "p-limit";
import { getOrMake } from "../core/model/collections.js";
import { type Agent, unlessUnanswered } from "./agents/agent.js";
import { type Measures, type Scores, scoresOf } from "./measures.js";
import type { Architecture } from "./memories/memory.js";
import { type BoundaryEvent, type Episode, EVENTS, episodeOf, type Setting } from "./tasks/episode.js";
import { trial } from "./trial.js";

const USUAL = { size: "large", boundaries: 3, handoffs: 2 } as const;

export type Variation = Partial<Omit<Setting, "event">> & { readonly maxTokens?: number };

/** Scores an architecture over some events. */
export type Experiment = (
  memory: Architecture,
  events: readonly BoundaryEvent[],
  varied?: Variation,
) => Promise<Scores>;

type Conditions = Readonly<Record<"tasks" | "seed" | "maxTokens", number>>;

/** Runs trials under one set of conditions, `concurrency` at once, and none of them twice. */
export function experimentUnder(conditions: Conditions, agent: Agent, concurrency: number): Experiment {
  const limit = pLimit(concurrency);
  const stories = new Map<string, Episode[]>();
  const trials = new Map<Architecture, Map<string, Promise<(Measures | undefined)[]>>>();

  function episodesIn(setting: Setting): Episode[] {
    const episodes = getOrMake(stories, JSON.stringify(setting), () =>
      Array.from({ length: conditions.tasks }, (_, task) => episodeOf(conditions.seed, task, setting)),
    );
    // Stories are large, so only the latest are kept. Callers run every architecture on a setting before the next.
    const [oldest] = stories.keys();
    if (stories.size > EVENTS.length) stories.delete(oldest);
    return episodes;
  }

  async function eachTask(memory: Architecture, setting: Setting, maxTokens: number) {
    const failures: unknown[] = [];
    // After a failure no trial starts, and those under way finish, so that nothing paid for is lost.
    const attempt = async (episode: Episode) => {
      if (failures.length > 0) return;
      return trial(episode, memory, agent, maxTokens)
        .catch(unlessUnanswered)
        .catch((error) => void failures.push(error));
    };
    const measures = await Promise.all(episodesIn(setting).map((episode) => limit(attempt, episode)));
    if (failures.length > 0) throw failures[0];
    return measures;
  }

  return async (memory, events, { maxTokens = conditions.maxTokens, ...varied } = {}) => {
    const known = getOrMake(trials, memory, () => new Map());
    const byEvent: (Measures | undefined)[][] = [];
    for (const event of events) {
      const setting = { ...USUAL, ...varied, event };
      const key = JSON.stringify([setting, maxTokens]);
      byEvent.push(await getOrMake(known, key, () => eachTask(memory, setting, maxTokens)));
    }
    return scoresOf(byEvent[0].map((_, task) => byEvent.flatMap((measures) => measures[task] ?? [])));
  };
}
