import type { Overview } from "../../index.js";
import { count, figure } from "./numbers.js";

/** What keeps the work from being complete, in a few words each. Nothing, if it is complete. */
export function obstaclesIn(overview: Overview): string[] {
  const { unmet, inDoubt, stale, agenda, awaiting, review, unread, unfinishedRewind, conflicts } = overview;
  const blockedBy = (wanted: string) => overview.blockers.filter(({ cause }) => cause === wanted);
  const lists: [readonly unknown[], one: string, many: string][] = [
    [unfinishedRewind ? [unfinishedRewind] : [], "rewind has not finished", "rewinds have not finished"],
    [inDoubt, "effect has no outcome", "effects have no outcome"],
    [stale, "effect is stale", "effects are stale"],
    [awaiting.filter(({ approved }) => !approved), "effect awaits approval", "effects await approval"],
    [awaiting.filter(({ approved }) => approved), "approved effect has not run", "approved effects have not run"],
    [agenda, "item is reopened", "items are reopened"],
    [review, "item awaits a review", "items await a review"],
    [unread, "item was read by no model", "items were read by no model"],
    [conflicts, "conflict is open", "conflicts are open"],
    [blockedBy("failed"), "step or effect has failed", "steps or effects have failed"],
    [blockedBy("unfinished"), "step has no result yet", "steps have no result yet"],
    [blockedBy("watches-nothing"), "criterion rests on a tree with no files", "criteria rest on a tree with no files"],
    [unmet, "criterion is unmet", "criteria are unmet"],
  ];
  return lists.flatMap(([{ length }, one, many]) => (length > 0 ? count(length, one, many) : []));
}

/** By how much a budget's spending is past its cap, which was lowered since. */
export function overspend({ limit, spent }: Overview["budgets"][number]): string | undefined {
  // Twelve digits leave out what subtracting fractions adds.
  return limit !== null && spent > limit ? figure(Number((spent - limit).toPrecision(12))) : undefined;
}
