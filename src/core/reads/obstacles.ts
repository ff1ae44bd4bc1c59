import type { Blocker } from "./outstanding.js";
import type { Overview } from "./overview.js";

/** One reason why the work is not complete, with the items that it applies to. */
export interface Obstacle {
  readonly heading: string;
  readonly ids: readonly string[];
  /** To follow the number of `ids`, as in "3 items are reopened". */
  readonly one: string;
  readonly many: string;
}

type Phrases = readonly [heading: string, one: string, many: string];

const BLOCKED: Record<Blocker["cause"], Phrases> = {
  failed: ["Failed, and not run again or retracted", "step or effect has failed", "steps or effects have failed"],
  unfinished: ["Steps that began and have no result", "step has no result yet", "steps have no result yet"],
  "held-put": [
    "Puts that would undo a correction, to approve or decline",
    "put would undo a correction",
    "puts would undo a correction",
  ],
  "watches-nothing": [
    "Criteria whose answers rest on a tree with no files",
    "criterion rests on a tree with no files",
    "criteria rest on a tree with no files",
  ],
};

const idsOf = (entries: readonly { id: string }[]): string[] => entries.map(({ id }) => id);

/** All but an unfinished rewind, gravest first. `complete()` and the inspector both go by this list, so they agree. */
export function obstaclesIn(overview: Overview): Obstacle[] {
  const { inDoubt, stale, awaiting, agenda, review, unread, conflicts, blockers, unmet } = overview;
  const [asking, approved] = [false, true].map((wanted) => awaiting.filter((each) => each.approved === wanted));
  const inConflict = [...new Set(conflicts.flatMap(({ items }) => items))];
  const blocked = Object.entries(BLOCKED).map(([wanted, phrases]): [string[], ...Phrases] => {
    return [idsOf(blockers.filter(({ cause }) => cause === wanted)), ...phrases];
  });
  const all: [readonly string[], ...Phrases][] = [
    [inDoubt, "Effects in doubt", "effect has no outcome", "effects have no outcome"],
    [stale, "Stale effects", "effect is stale", "effects are stale"],
    [idsOf(asking), "Effects that await approval", "effect awaits approval", "effects await approval"],
    [
      idsOf(approved),
      "Effects that are approved and have not run",
      "approved effect has not run",
      "approved effects have not run",
    ],
    [idsOf(agenda), "Reopened", "item is reopened", "items are reopened"],
    [idsOf(review), "To review, since something has changed", "item awaits a review", "items await a review"],
    [unread, "Read by no model", "item was read by no model", "items were read by no model"],
    [inConflict, "In conflict", "item is in conflict", "items are in conflict"],
    ...blocked,
    [unmet, "Unmet criteria", "criterion is unmet", "criteria are unmet"],
  ];
  return all.flatMap(([ids, heading, one, many]) => (ids.length > 0 ? { heading, ids, one, many } : []));
}
