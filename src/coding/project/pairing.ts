import { sharedTopics, topicsOf } from "../../agent/text/words.js";

interface Worded {
  readonly key: string;
  readonly text: string;
}

/** The share of their words that two lines have in common, above which one is the other reworded. */
const LEAST_LIKENESS = 0.34;

/** For each line of a file, the earlier line that it is: the same words, else like ones, else the same place. */
export function pairUp<Old extends Worded, New extends Worded>(
  before: readonly Old[],
  after: readonly New[],
): Map<New, Old> {
  const byKey = new Map(before.map((line) => [line.key, line]));
  const pairs = new Map(
    after.flatMap((line) => (byKey.has(line.key) ? [[line, byKey.get(line.key) as Old] as const] : [])),
  );
  const kept = new Set(pairs.values());
  const withTopics = <Line extends Worded>(line: Line) => ({ line, topics: topicsOf(line.text) });
  const gone = before.filter((line) => !kept.has(line)).map(withTopics);
  const likenesses = after
    .filter((line) => !pairs.has(line))
    .map(withTopics)
    .flatMap((now) =>
      gone.flatMap((old) => {
        const likeness = (2 * sharedTopics(old.topics, now.topics).length) / (old.topics.size + now.topics.size);
        return likeness >= LEAST_LIKENESS ? { old: old.line, now: now.line, likeness } : [];
      }),
    );
  const pair = (now: New, old: Old | undefined): void => {
    if (!old || pairs.has(now) || kept.has(old)) return;
    pairs.set(now, old);
    kept.add(old);
  };
  for (const { old, now } of likenesses.sort((a, b) => b.likeness - a.likeness)) pair(now, old);
  const placeOf = new Map(before.map((line, at) => [line, at]));
  after.forEach((now, at) => {
    const above = at === 0 ? -1 : placeOf.get(pairs.get(after[at - 1]) as Old);
    if (above !== undefined) pair(now, before[above + 1]);
  });
  return pairs;
}
