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
}

export async function resume(handle: Handle): Promise<Resumption> {
  await storeKeptReceipts(handle);
  const repair = await recheck(handle, undefined, { also: noteLapses });
  return Object.freeze({ repair, ...overview(handle.writer.view) });
}

export async function complete(handle: Handle): Promise<Resumption> {
  const resumption = await resume(handle);
  // A step that asks has not ended, and must not hold itself up.
  const own = [...enclosing(handle)].map(({ id }) => id);
  const blockers = resumption.blockers.filter(({ id }) => !own.includes(id));
  const left = obstaclesIn({ ...resumption, blockers }).map(({ heading, ids }) => `${heading}: ${firstFew(ids, 10)}.`);
  if (resumption.unfinishedRewind) left.unshift(adviceOnUnfinished(resumption.unfinishedRewind));
  if (left.length > 0) throw new RelianceError("incomplete", `The work is not complete. ${left.join(" ")}`);
  return resumption;
}
