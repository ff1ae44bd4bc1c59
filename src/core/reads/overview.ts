import { type AttemptLease, STATUSES, type Status } from "../model/item.js";
import { frozen } from "../model/json.js";
import { UNFINISHED_REWIND, type UnfinishedRewind } from "../model/unfinished.js";
import { unread } from "../rules/review.js";
import type { View } from "../state/view.js";
import { type AgendaEntry, agenda } from "./agenda.js";
import { type Conflict, conflicts } from "./conflicts.js";
import { type Awaiting, attempts, awaiting } from "./effects.js";
import { type Next, nextOf } from "./next.js";
import {
  type Blocker,
  type Budget,
  blockers,
  budgets,
  type Failure,
  failures,
  unanswered,
  type Warning,
  warnings,
} from "./outstanding.js";
import { type Proposal, proposals } from "./proposals.js";
import { type ReviewEntry, review } from "./review.js";

/** Where the work stands, and what is waiting for someone. Lists of strings hold ids. */
export interface Overview {
  readonly seq: number;
  /** How many items have each status. */
  readonly counts: Readonly<Record<Status, number>>;
  readonly agenda: readonly AgendaEntry[];
  /** Work that was done under something which has changed since. Nobody has said whether that touches it. */
  readonly review: readonly ReviewEntry[];
  /** Messages and results that no model has read. Nobody knows what they change. */
  readonly unread: readonly string[];
  /** Effects that began and have no outcome. */
  readonly inDoubt: readonly string[];
  /** Those of `inDoubt` that are `running`. Wait for one that is `live`. */
  readonly attempts: readonly (AttemptLease & { readonly id: string })[];
  /** Effects that have asked for approval, and have neither run nor been declined. */
  readonly awaiting: readonly Awaiting[];
  /** Effects that happened, and whose supports no longer hold. */
  readonly stale: readonly string[];
  readonly failed: readonly Failure[];
  /** What else keeps the work from being complete. A failure from an earlier format, say, does not. */
  readonly blockers: readonly Blocker[];
  /** Criteria that no valid item answers. */
  readonly unmet: readonly string[];
  /** Questions that no valid item answers. */
  readonly questions: readonly string[];
  /** The unmet criteria and open questions that come after nothing which is still open. It is only a suggestion. */
  readonly next: readonly Next[];
  readonly conflicts: readonly Conflict[];
  readonly proposals: readonly Proposal[];
  /** Probes that may be watching too little, and steps that keep running again. They do not keep the work from being complete. */
  readonly warnings: readonly Warning[];
  readonly budgets: readonly Budget[];
  /** Present while a rewind of the files is under way or was cut off, so that they are neither as they were nor as wanted. */
  readonly unfinishedRewind?: UnfinishedRewind;
}

export function overview(view: View, underRules?: boolean): Overview {
  const tally = view.columns.status.counts;
  const [unmet, questions] = [unanswered(view, "criterion"), unanswered(view, "question")];
  const unfinishedRewind = UNFINISHED_REWIND.get(view);
  const report: Overview = {
    seq: view.seq,
    counts: Object.fromEntries(STATUSES.map((status, at) => [status, tally[at]])) as Record<Status, number>,
    agenda: agenda(view),
    review: review(view, underRules),
    unread: view.idsOf(unread(view)),
    inDoubt: view.idsOf(view.columns.unsettled.where(1)),
    attempts: attempts(view),
    awaiting: awaiting(view),
    stale: view.idsOf(view.columns.stale.where(1)),
    failed: failures(view),
    blockers: blockers(view),
    unmet: view.idsOf(unmet),
    questions: view.idsOf(questions),
    next: nextOf(view, [...unmet, ...questions]),
    conflicts: conflicts(view),
    proposals: proposals(view),
    warnings: warnings(view),
    budgets: budgets(view),
    ...(unfinishedRewind && { unfinishedRewind }),
  };
  return frozen(report);
}
