import MiniSearch from "minisearch";
import { type Entry, isRule, latestByName, textsOf } from "../tasks/entry.js";
import { lastLines } from "../tokens.js";
import { type LogView, searchedLog } from "./searched-log.js";

const RECENT_SHARE = 0.05;
const HALF_LIFE_STEPS = 100;

/** BM25 times recency over `entries`, behind a window of the latest lines. */
function indexed(entries: readonly Entry[], pinned: readonly Entry[], maxTokens: number): LogView {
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
  return {
    opening: [...textsOf(pinned), ...lastLines(textsOf(entries), maxTokens * RECENT_SHARE)],
    find: (words) =>
      index.search(words, { boost: { name: 10 }, boostDocument }).map(({ id }) => texts.get(id) as string),
  };
}

/** Every line in a search index. */
export const retrieval = searchedLog((log, maxTokens) => indexed(log, [], maxTokens));

/** The same, but a newer line invalidates the one that it contradicts, and the user's rules are always in view. */
export const temporal = searchedLog((log, maxTokens) => {
  const current = [...latestByName(log).values()];
  return indexed(current, current.filter(isRule), maxTokens);
});
