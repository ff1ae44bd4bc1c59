import MiniSearch from "minisearch";
import { type Entry, isRule, latestByName, textsOf } from "../tasks/entry.js";
import { lastLines } from "../tokens.js";
import type { Architecture, Memory } from "./memory.js";

const RECENT_SHARE = 0.05;
const HITS = 2;
const HALF_LIFE_STEPS = 100;

interface Searchable {
  /** What the agent starts with. */
  readonly opening: string;
  search(words: string): string;
}

/** BM25 times recency over `entries`, behind a window of the latest lines. No line is shown twice. */
function searchable(entries: readonly Entry[], pinned: readonly Entry[], maxTokens: number): Searchable {
  const index = new MiniSearch<Entry>({
    idField: "step",
    fields: ["name", "text"],
    // Names stay whole, so a search for one finds the lines that cite it and none of its look-alikes.
    tokenize: (text) => text.match(/\w+(?:[.-]\w+)*/g) ?? [],
  });
  index.addAll(entries);
  const now = entries.at(-1)?.step ?? 0;
  const boostDocument = (step: number) => 0.5 ** ((now - step) / HALF_LIFE_STEPS);
  const texts = new Map(entries.map(({ step, text }) => [step, text]));
  const shown = new Set([...textsOf(pinned), ...lastLines(textsOf(entries), maxTokens * RECENT_SHARE)]);
  return {
    opening: [...shown].join("\n"),
    search(words: string): string {
      const found = index
        .search(words, { boost: { name: 10 }, boostDocument })
        .map(({ id }) => texts.get(id) as string);
      const fresh = found.filter((text) => !shown.has(text)).slice(0, HITS);
      for (const text of fresh) shown.add(text);
      return fresh.join("\n");
    },
  };
}

function indexed(build: (entries: readonly Entry[]) => Searchable): Memory {
  const entries: Entry[] = [];
  let store: Searchable;
  return {
    observe: (entry) => entries.push(entry),
    context() {
      store = build(entries);
      return store.opening;
    },
    search: (words) => store.search(words),
  };
}

/** Every line in a search index that all agents share. */
export const retrieval: Architecture = ({ maxTokens }) => indexed((entries) => searchable(entries, [], maxTokens));

/** The same, but a newer line invalidates the one that it contradicts, and the user's rules are always in view. */
export const temporal: Architecture = ({ maxTokens }) =>
  indexed((entries) => {
    const current = [...latestByName(entries).values()];
    return searchable(current, current.filter(isRule), maxTokens);
  });
