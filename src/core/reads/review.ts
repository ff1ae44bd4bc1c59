import { defined, frozen } from "../model/json.js";
import { lagsIn, listedIn } from "../rules/review.js";
import type { View } from "../state/view.js";

/** Work that was done under something which has changed since, and that nobody has looked at again. */
export interface ReviewEntry {
  readonly id: string;
  /** What changed: rules, words of the user's, and the results of lookups. */
  readonly rules: readonly string[];
}

/** A piece of work, and what has changed under it. `had` is the version that it knew, unless the item is new to it. */
export interface Behind {
  readonly id: string;
  readonly changes: readonly { readonly id: string; readonly had?: number }[];
}

export function review(view: View, underRules?: boolean): ReviewEntry[] {
  return Array.from(listedIn(view, { underRules }), ([work, lags]) => ({
    id: view.id(work),
    rules: lags.map(({ node }) => view.id(node)),
  }));
}

export function behind(view: View, session?: string): readonly Behind[] {
  const entries = Array.from(lagsIn(view, { session }), ([work, lags]) => ({
    id: view.id(work),
    changes: lags.map(({ node, had }) => defined({ id: view.id(node), had })),
  }));
  return frozen(entries);
}

/** What has put one piece of work on the review list, if it is there. */
export function reviewOf(view: View, work: number): string[] | undefined {
  const { underRules, session } = view.records.get(work);
  if (underRules === undefined && !view.columns.declared.values[work]) return undefined;
  const lags = listedIn(view, { session, work: [work] }).get(work);
  return lags?.map(({ node }) => view.id(node));
}
