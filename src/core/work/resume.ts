import type { Holdup } from "../model/checkouts.js";
import { RelianceError } from "../model/errors.js";
import type { Repair } from "../model/repair.js";
import { adviceOnUnfinished } from "../model/unfinished.js";
import { firstFew } from "../model/wording.js";
import { obstaclesIn } from "../reads/obstacles.js";
import { type Overview, overview } from "../reads/overview.js";
import { noteLapses } from "../rules/decide/effects.js";
import type { Handle } from "./handle.js";
import { storeKeptReceipts } from "./receipts.js";
import { recheck } from "./recheck.js";
import { enclosing } from "./steps/nesting.js";

/** Where the work stands after everything has been looked at again. */
export interface Resumption extends Overview {
  /** What changed outside, and what that reopened. */
  readonly repair: Repair;
  /** What else holds up `complete` in a coding agent's checkouts, such as a test run that is older than an edit. */
  readonly holdups?: readonly Holdup[];
}

export async function resume(handle: Handle): Promise<Resumption> {
  await storeKeptReceipts(handle);
  const repair = await recheck(handle, undefined, { also: noteLapses });
  return Object.freeze({ repair, ...overview(handle.writer.view) });
}

/** One refusal for all that is in the way, so that clearing one thing does not bring up the next. */
export function checkNothingLeft(handle: Handle, resumption: Resumption): void {
  const { holdups = [], unfinishedRewind } = resumption;
  // A step that asks has not ended, and must not hold itself up.
  const own = [...enclosing(handle)].map(({ id }) => id);
  const blockers = resumption.blockers.filter(({ id }) => !own.includes(id));
  const left = [
    ...(unfinishedRewind ? [adviceOnUnfinished(unfinishedRewind)] : []),
    ...obstaclesIn({ ...resumption, blockers }).map(({ heading, ids }) => `${heading}: ${firstFew(ids, 10)}.`),
    ...holdups.map(({ problem }) => problem),
  ];
  const advice = holdups.flatMap((each) => each.advice ?? []).join(" ") || undefined;
  if (left.length > 0) throw new RelianceError("incomplete", `The work is not complete. ${left.join(" ")}`, { advice });
}
