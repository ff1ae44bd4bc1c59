import pLimit from "p-limit";
import { type Agent, unlessUnanswered } from "./agents/agent.js";
import type { Measures } from "./measures.js";
import type { Architecture } from "./memories/memory.js";
import { type BoundaryEvent, type Episode, EVENTS, episodeOf, type Setting } from "./tasks/episode.js";
import { trial } from "./trial.js";

const USUAL = { size: "large", boundaries: 3, handoffs: 2 } as const;

export type Variation = Partial<Omit<Setting, "event">> & { readonly maxTokens?: number };

export interface Conditions {
  readonly tasks: number;
  readonly seed: number;
  readonly maxTokens: number;
  readonly agent: Agent;
  /** How many trials run at once. */
  readonly concurrency: number;
}

/** Runs trials under one set of conditions, and none of them twice. */
export class Experiment {
  readonly conditions: Conditions;
  readonly #episodes = new Map<string, Episode[]>();
  readonly #trials = new Map<Architecture, Map<string, Measures[]>>();

  constructor(conditions: Conditions) {
    this.conditions = conditions;
  }

  /** For each task, its measures under each of the events. */
  async run(
    architecture: Architecture,
    events: readonly BoundaryEvent[],
    variation: Variation = {},
  ): Promise<Measures[][]> {
    const { maxTokens = this.conditions.maxTokens, ...setting } = variation;
    const known = this.#trials.get(architecture) ?? new Map<string, Measures[]>();
    this.#trials.set(architecture, known);
    const byEvent: Measures[][] = [];
    for (const event of events) {
      const key = JSON.stringify({ ...USUAL, ...setting, event, maxTokens });
      if (!known.has(key)) known.set(key, await this.#each(this.#episodesOf(event, setting), architecture, maxTokens));
      byEvent.push(known.get(key) as Measures[]);
    }
    return byEvent[0].map((_, task) => byEvent.flatMap((trials) => trials[task] ?? []));
  }

  #episodesOf(event: BoundaryEvent, variation: Variation): Episode[] {
    const { tasks, seed } = this.conditions;
    const setting = { ...USUAL, ...variation, event };
    const key = JSON.stringify(setting);
    const episodes =
      this.#episodes.get(key) ?? Array.from({ length: tasks }, (_, task) => episodeOf(seed, task, setting));
    this.#episodes.set(key, episodes);
    // Stories are large, so only the latest are kept. Callers run every architecture on a setting before the next.
    const [oldest] = this.#episodes.keys();
    if (this.#episodes.size > EVENTS.length) this.#episodes.delete(oldest);
    return episodes;
  }

  async #each(episodes: readonly Episode[], architecture: Architecture, maxTokens: number): Promise<Measures[]> {
    const limit = pLimit(this.conditions.concurrency);
    const failures: unknown[] = [];
    // After a failure no trial starts, and those under way finish, so that nothing paid for is lost.
    const attempt = async (episode: Episode) => {
      if (failures.length > 0) return;
      return trial(episode, architecture, this.conditions.agent, maxTokens)
        .catch(unlessUnanswered)
        .catch((error) => void failures.push(error));
    };
    const measures = await Promise.all(episodes.map((episode) => limit(attempt, episode)));
    if (failures.length > 0) throw failures[0];
    return measures as Measures[];
  }
}
