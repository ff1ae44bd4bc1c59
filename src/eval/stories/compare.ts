import { type Model, unlessUnanswered } from "../agents/agent.js";
import { bootstrap, type Interval, mean, round, sum, wilson } from "../intervals.js";
import { tokensOf } from "../tokens.js";
import { runningSummary, searchedHistory, wholeHistory, window } from "./baselines.js";
import type { MakeContestant } from "./contestant.js";
import { withLedger } from "./ledger.js";
import type { Story } from "./story.js";
import { type Round, SETTINGS, weave } from "./weave.js";

/** The longest of the judge's prompts fits in this. */
const USUAL_TOKENS = 7500;

export const contestants = {
  "whole-history": wholeHistory,
  window,
  retrieval: searchedHistory,
  summary: runningSummary,
  reliance: withLedger,
};

/** What came of one story's labelled work, and the tokens that went on its rounds. */
type Tally = Record<"found" | "missed" | "wronglyFlagged" | "spared" | "tokens", number>;
type StoryMeasure = "recall" | "precision" | "preservation" | "tokens";

export interface StoriesCell extends Record<StoryMeasure, number | null> {
  readonly architecture: string;
  readonly setting: string;
  readonly intervals: Record<StoryMeasure, Interval | null>;
}

export interface StoriesReport {
  readonly stories: number;
  /** The pieces of work that have a label, and those of them that are affected. */
  readonly pieces: number;
  readonly affected: number;
  readonly maxTokens: number;
  readonly note: string;
  readonly cells: readonly StoriesCell[];
}

interface ComparisonOptions {
  readonly entrants?: Readonly<Record<string, MakeContestant>>;
  readonly maxTokens?: number;
}

/** One contestant lives one conversation. The labels stay in here. */
async function play(
  rounds: readonly Round[],
  make: MakeContestant,
  maxTokens: number,
  ask: (prompt: string, schema: object) => Promise<unknown>,
): Promise<Tally[]> {
  const tallies = new Map(
    rounds.map(({ story }) => [story, { found: 0, missed: 0, wronglyFlagged: 0, spared: 0, tokens: 0 }]),
  );
  let tally: Tally;
  const charge = (text: string): void => {
    tally.tokens += tokensOf(text);
  };
  const contestant = await make({
    maxTokens,
    effects: rounds.flatMap(({ turns }) => turns.flatMap(({ call, effect }) => (call && effect ? call : []))),
    charge,
    async ask(prompt, schema) {
      const answer = await ask(prompt, schema);
      charge(prompt + JSON.stringify(schema) + JSON.stringify(answer));
      return answer;
    },
  });
  try {
    for (const round of rounds) {
      tally = tallies.get(round.story) as Tally;
      await contestant.hear(round);
      for (const cut of round.cuts) await contestant.cut?.(cut);
    }
    const flagged = new Set(contestant.flagged());
    for (const { story, turns } of rounds) {
      for (const { number, affected } of turns) {
        if (affected === true) (tallies.get(story) as Tally)[flagged.has(number) ? "found" : "missed"]++;
        if (affected === false) (tallies.get(story) as Tally)[flagged.has(number) ? "wronglyFlagged" : "spared"]++;
      }
    }
    return [...tallies.values()];
  } finally {
    await contestant.close?.();
  }
}

/**
 * A share of all the stories' work together. One story's pieces tend to go the same way, which a bootstrap over stories
 * allows for. Where Wilson's interval reaches further, as it does after a perfect score, its end is taken.
 */
function shareOf(tallies: readonly Tally[], part: keyof Tally, rest: keyof Tally): [number, Interval] | [null, null] {
  const relevant = tallies.filter((tally) => tally[part] + tally[rest] > 0);
  if (relevant.length === 0) return [null, null];
  const cases = (sample: readonly Tally[]): number => sum(sample.map((tally) => tally[part] + tally[rest]));
  const share = (sample: readonly Tally[]): number => sum(sample.map((tally) => tally[part])) / cases(sample);
  const ends = [...bootstrap(relevant, share), ...wilson(share(relevant), cases(relevant))];
  return [round(share(relevant)), [Math.min(...ends), Math.max(...ends)]];
}

function cellOf(architecture: string, setting: string, tallies: readonly Tally[]): StoriesCell {
  const spent = tallies.map(({ tokens }) => tokens);
  const figures = Object.entries({
    recall: shareOf(tallies, "found", "missed"),
    precision: shareOf(tallies, "found", "wronglyFlagged"),
    preservation: shareOf(tallies, "spared", "wronglyFlagged"),
    tokens: [round(mean(spent)), bootstrap(spent, mean)],
  });
  const [means, intervals] = [0, 1].map((at) => Object.fromEntries(figures.map(([name, pair]) => [name, pair[at]])));
  return { architecture, setting, ...means, intervals } as StoriesCell;
}

/** Has each contestant live the same stories in each setting, under one model and one budget. It closes the model. */
export async function compare(
  stories: readonly Story[],
  model: Model,
  options: ComparisonOptions = {},
): Promise<StoriesReport> {
  const { entrants = contestants, maxTokens = USUAL_TOKENS } = options;
  const cells: StoriesCell[] = [];
  try {
    for (const [setting, { size, cuts }] of Object.entries(SETTINGS)) {
      for (const [architecture, make] of Object.entries(entrants)) {
        const ask = (prompt: string, schema: object) => model.ask({ prompt, schema, asker: { architecture, setting } });
        const tallies: Tally[] = [];
        for (let at = 0; at < stories.length; at += size) {
          const rounds = weave(stories.slice(at, at + size), cuts);
          tallies.push(...((await play(rounds, make, maxTokens, ask).catch(unlessUnanswered)) ?? []));
        }
        cells.push(cellOf(architecture, setting, tallies));
      }
    }
  } finally {
    await model.close();
  }
  const labels = stories.flatMap(({ turns }) => turns.map(({ affected }) => affected));
  return {
    stories: stories.length,
    pieces: labels.filter((label) => typeof label === "boolean").length,
    affected: labels.filter((label) => label === true).length,
    maxTokens,
    note: `Model-answered, by the model ${model.name}, on ${stories.length} stories. The judge's tokens count on the ledger's side.`,
    cells,
  };
}
