import { RelianceError } from "../model/errors.js";
import type { Repair } from "../model/repair.js";
import { adviceOnUnfinished } from "../model/unfinished.js";
import { firstFew } from "../model/wording.js";
import type { Blocker } from "../reads/outstanding.js";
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
}

export async function resume(handle: Handle): Promise<Resumption> {
  await storeKeptReceipts(handle);
  const repair = await recheck(handle, undefined, { also: noteLapses });
  return Object.freeze({ repair, ...overview(handle.writer.view) });
}

export async function complete(handle: Handle): Promise<Resumption> {
  const resumption = await resume(handle);
  const { unmet, inDoubt, awaiting, stale, agenda, review, unread } = resumption;
  const own = [...enclosing(handle)].map(({ id }) => id);
  const blockedBy = (wanted: Blocker["cause"]): string[] =>
    resumption.blockers.flatMap(({ id, cause }) => (cause === wanted && !own.includes(id) ? id : []));
  const left = Object.entries({
    "Unmet criteria": unmet,
    "Criteria whose answers rest on a tree with no files": blockedBy("watches-nothing"),
    "Failed, and not run again or retracted": blockedBy("failed"),
    "Steps that began and have no result": blockedBy("unfinished"),
    "In conflict": [...new Set(resumption.conflicts.flatMap(({ items }) => items))],
    "Effects in doubt": inDoubt,
    "Effects that await approval": awaiting.flatMap(({ id, approved }) => (approved ? [] : id)),
    "Effects that are approved and have not run": awaiting.flatMap(({ id, approved }) => (approved ? id : [])),
    "Stale effects": stale,
    Reopened: agenda.map(({ id }) => id),
    "To review, since something has changed": review.map(({ id }) => id),
    "Read by no model": unread,
  }).flatMap(([heading, ids]) => (ids.length > 0 ? [`${heading}: ${firstFew(ids, 10)}.`] : []));
  if (resumption.unfinishedRewind) left.unshift(adviceOnUnfinished(resumption.unfinishedRewind));
  if (left.length > 0) throw new RelianceError("incomplete", `The work is not complete. ${left.join(" ")}`);
  return resumption;
}
