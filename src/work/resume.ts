import { RelianceError } from "../model/errors.js";
import type { Repair } from "../model/repair.js";
import { some } from "../model/wording.js";
import { noteLapses } from "../view/decide/effects.js";
import { type Overview, overview } from "../view/read/overview.js";
import { recheck } from "./recheck.js";
import type { Session } from "./session.js";

/** Where the work stands after everything has been looked at again. */
export interface Resumption extends Overview {
  /** What changed outside, and what that reopened. */
  readonly repair: Repair;
}

export async function resume(session: Session): Promise<Resumption> {
  const repair = await recheck(session, undefined, { also: noteLapses });
  return Object.freeze({ repair, ...overview(session.writer.view) });
}

export async function complete(session: Session): Promise<Resumption> {
  const resumption = await resume(session);
  const { unmet, inDoubt, stale, agenda } = resumption;
  const left = Object.entries({
    "Unmet criteria": unmet,
    "Effects in doubt": inDoubt,
    "Stale effects": stale,
    Reopened: agenda.map(({ id }) => id),
  }).flatMap(([heading, ids]) => (ids.length > 0 ? [`${heading}: ${some(ids, 10)}.`] : []));
  if (left.length > 0) throw new RelianceError("incomplete", `The work is not complete. ${left.join(" ")}`);
  return resumption;
}
