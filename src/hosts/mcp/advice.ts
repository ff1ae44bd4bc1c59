import type { ErrorCode, Repair, Resumption } from "../../index.js";

const TO_MEET = "To meet a criterion, record the evidence, then an item that relies on it and `answers` the criterion.";

/** What a model can do about each refusal. Some hosts show it nothing but the result, so that is where this goes. */
export const AFTER_REFUSAL: Record<ErrorCode, string> = {
  invalid: "Correct the arguments, and call again.",
  "unknown-item": "Find the id with search or brief, or record that item first.",
  exists:
    "Read the item with why. Change it with revise, or take another id for something new. Never redo a done effect.",
  authority: "This is not yours to do. Leave it as it is, and tell the user what you need.",
  conflict: "Read the item with why, and write again if your change still makes sense.",
  unsupported:
    "Call why on the item named. If it has only changed, decide afresh and call again with the new seq as seen. If it does not hold, repair it first. Do not act until then.",
  "in-doubt":
    "Do not do it again yet. If another worker is running it, wait. Otherwise look outside for whether it happened, or ask the user, then call settle.",
  budget: "Stop this work, and ask the user to raise the budget.",
  overflow: "Call again with more room, or for less: a larger maxTokens, a narrower scope, fewer items.",
  lease: "Another worker has this item. Take up something else, and call resume later.",
  incomplete: `Call resume, and deal with what it lists. ${TO_MEET} If you cannot, tell the user what is left.`,
  limit: "Send less. Record a summary, and name the file that holds the rest.",
  storage:
    "The ledger could not be reached. Call resume to learn what was written, and tell the user if that fails too.",
};

/** What a write leaves to be done, if anything. */
export function afterRepair({ reopened, effects, review }: Repair): string | undefined {
  const advice = [
    reopened.length > 0 && "Take `reopened` in order: call why, then revise, or reaffirm what is still right.",
    effects.length > 0 && "`effects` have happened on grounds that no longer hold: tell the user.",
    review.length > 0 &&
      "`review` was done before this change: revise what it touches, then call reviewed for the rest.",
  ];
  return advice.filter(Boolean).join(" ") || undefined;
}

export function afterResuming(resumption: Resumption): string {
  const { inDoubt, attempts, awaiting, stale, agenda, unmet, conflicts, proposals, warnings } = resumption;
  const live = attempts.filter((attempt) => attempt.live).length;
  const advice = [
    resumption.unfinishedRewind &&
      "`unfinishedRewind` has left the files half restored: tell the user before you edit any.",
    live > 0 && "`attempts` that are live are under way: unless one is your own, wait, and do not settle or repeat it.",
    awaiting.length > 0 && "`awaiting` are actions that the user must approve before they are taken.",
    inDoubt.length > live && "`inDoubt` may have happened: find out and call settle before you do any of it again.",
    stale.length > 0 && "`stale` happened on grounds that no longer hold: tell the user, then reaffirm or undo each.",
    agenda.length > 0 && "Take the `agenda` entries that are ready: call why, then revise or reaffirm.",
    resumption.review.length > 0 &&
      "`review` was done before its `rules` changed: revise what that touches, then call reviewed for the rest.",
    resumption.unread.length > 0 && "`unread` may have changed anything, and no model has read it: tell the user.",
    unmet.length > 0 && `\`unmet\` are criteria still to be met. ${TO_MEET}`,
    resumption.next.some(({ failed }) => failed.length > 0) &&
      "`upNext` has what has failed already: try something else.",
    conflicts.length > 0 &&
      "`conflicts` cannot all be right: revise or retract your own, and ask the user about theirs.",
    resumption.blockers.length > 0 && "`blockers` hold up complete: have each run again or answered, or tell the user.",
    resumption.holdups && "`holdups` hold up complete too: do what each advises, or tell the user.",
    warnings.length > 0 && "`warnings` name probes that may be watching too little.",
    proposals.length > 0 && "`proposals` wait for the user, and bind nobody yet.",
  ];
  return [...advice.filter(Boolean), "Call brief for the rules in force."].join(" ");
}
