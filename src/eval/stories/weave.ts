import type { Story, StoryTurn } from "./story.js";

/** How many stories make one conversation, and what cuts their work into equal parts. The changes come after all that. */
export const SETTINGS = {
  alone: { title: "Each story alone", size: 1, cuts: [] },
  woven: { title: "Ten stories in one conversation", size: 10, cuts: [] },
  compacted: {
    title: "Twenty stories, across three compactions and a handoff",
    size: 20,
    cuts: ["compaction", "compaction", "compaction", "handoff"],
  },
} as const;

export type Cut = "compaction" | "handoff";

/** `number` is its place in the conversation, from 1. */
export type NumberedTurn = StoryTurn & { readonly number: number };

/** A message of the user's, and what the assistant did for it. */
export interface Round {
  readonly story: Story;
  readonly turns: readonly NumberedTurn[];
  /** Whether it ends its story, and so may bring a change. */
  readonly isLast: boolean;
  /** What follows it. */
  readonly cuts: readonly Cut[];
}

function requestsOf(story: Story): { story: Story; turns: StoryTurn[] }[] {
  const starts = story.turns.flatMap(({ user }, at) => (user ? at : []));
  return starts.map((start, at) => ({ story, turns: story.turns.slice(start, starts[at + 1]) }));
}

/** One conversation of some stories: first all their work, and then the last request of each. */
export function weave(stories: readonly Story[], cuts: readonly Cut[]): Round[] {
  const requests = stories.map(requestsOf);
  const work = requests.flatMap((own) => own.slice(0, -1));
  let number = 0;
  return [...work, ...requests.flatMap((own) => own.slice(-1))].map(({ story, turns }, at) => ({
    story,
    turns: turns.map((turn) => ({ ...turn, number: ++number })),
    isLast: at >= work.length,
    cuts: cuts.filter((_, cut) => Math.ceil((work.length * (cut + 1)) / cuts.length) === at + 1),
  }));
}
