import { groupBy } from "../../core/model/collections.js";
import { cardAt, cardOf, portionOf } from "./cards.js";
import { differencesOf } from "./differences.js";
import type { Facts, Reading } from "./source.js";

/** The work that waits for a review, under each rule that has changed, with the words that it was done under. */
export function reviewsOf(source: Reading) {
  const pairs = source.overview.review.flatMap((entry) => entry.rules.map((rule) => ({ rule, entry })));
  return portionOf(source, [...groupBy(pairs, ({ rule }) => rule)], ([id, under]) => {
    const rule = source.get(id) as Facts;
    const since = under.reduce(
      (least, { entry }) => Math.min(least, source.get(entry.id)?.underRules ?? least),
      source.overview.seq,
    );
    const was = source.versions(id).findLast(({ provenance }) => provenance.seq <= since);
    return {
      ...cardOf(source, rule, Number.POSITIVE_INFINITY),
      differences: was ? differencesOf(was, rule) : [],
      work: portionOf(source, under, ({ entry }) => ({
        ...cardAt(source, entry.id),
        otherRules: entry.rules.length - 1,
      })),
    };
  });
}
