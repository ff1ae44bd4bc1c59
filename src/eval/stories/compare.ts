import { type Model, unlessUnanswered } from "../agents/agent.js";
import { estimateOf, mean, pooledShare, type WithIntervals, withIntervals } from "../intervals.js";
import { tokensOf } from "../tokens.js";
import { runningSummary, searchedHistory, wholeHistory, window } from "./baselines.js";
import type { MakeContestant, Means } from "./contestant.js";
import { withLedger } from "./ledger.js";
import type { Story } from "./story.js";
import { type Round, SETTINGS, weave } from "./weave.js";

/** The longest of the judge's prompts fits in this. */
const USUAL_TOKENS = 7500;

export const contestants: Readonly<Record<string, MakeContestant>> = {
  "whole-history": wholeHistory,
  window,
  retrieval: searchedHistory,
  summary: runningSummary,
  reliance: withLedger,
};

/** What came of one story's labelled work, and the tokens that went on its rounds. */
type Tally = Record<"found" | "missed" | "wronglyFlagged" | "spared" | "tokens", number>;

interface StoriesCell extends WithIntervals<Record<"recall" | "precision" | "preservation" | "tokens", number | null>> {
  readonly architecture: string;
  readonly setting: string;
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

/** One contestant lives one conversation. The labels stay in here. */
async function play(rounds: Round[], make: MakeContestant, maxTokens: number, ask: Means["ask"]): Promise<Tally[]> {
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

function cellOf(architecture: string, setting: string, tallies: readonly Tally[]): StoriesCell {
  const shareOf = (part: keyof Tally, rest: keyof Tally) =>
    pooledShare(tallies.map((tally) => ({ part: tally[part], whole: tally[part] + tally[rest] })));
  const spent = tallies.map(({ tokens }) => tokens);
  const scores = withIntervals({
    recall: shareOf("found", "missed"),
    precision: shareOf("found", "wronglyFlagged"),
    preservation: shareOf("spared", "wronglyFlagged"),
    tokens: estimateOf(spent, mean),
  });
  return { architecture, setting, ...scores };
}

/** Has each contestant live the same stories in each setting, under one model and one budget. It closes the model. */
export async function compare(
  stories: readonly Story[],
  model: Model,
  { entrants = contestants, maxTokens = USUAL_TOKENS } = {},
): Promise<StoriesReport> {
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
