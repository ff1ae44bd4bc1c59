import { type Holdup, hasCheckouts } from "../../core/model/checkouts.js";
import { STATUSES } from "../../core/model/item.js";
import { adviceOnUnfinished } from "../../core/model/unfinished.js";
import type { Item, LedgerView, Overview, Repair, Resumption } from "../../index.js";
import { proposalLines } from "./proposal.js";
import { consequences } from "./repair.js";
import { argument, count, figure, indent, latestFew, paint, safe, section, showId, table, whichApply } from "./text.js";
import { gist, inColourOf, itemRow, itemSection, rulesInForce, showLease, standing } from "./wording.js";

export function agendaRow(view: LedgerView) {
  return ({ id, ready, needs }: Overview["agenda"][number]): string[] => {
    const who = needs === "user" || needs === "system" ? `, needs ${needs}` : "";
    return itemRow(view, id, () => (ready ? "ready" : paint("dim", "waiting")) + who);
  };
}

export function balance({ limit, spent, left }: Overview["budgets"][number]): string {
  return limit === null ? `${figure(spent)} spent, with no cap` : `${figure(left ?? 0)} left of ${figure(limit)}`;
}

function tally({ seq, counts }: Overview): string {
  const found = STATUSES.toReversed().filter((status) => counts[status] > 0);
  const total = found.reduce((sum, status) => sum + counts[status], 0);
  const parts = found.map((status) => inColourOf(status, `${figure(counts[status])} ${status}`));
  return `${count(total, "item")} at seq ${seq}${total ? `: ${parts.join(", ")}` : ""}.`;
}

const showWarnings = (warnings: Overview["warnings"]) =>
  section("Warnings", warnings, ({ id, message }) => `${showId(id)}  ${safe(message)}`);

function conflictLines(view: LedgerView, { about, items: ids }: Overview["conflicts"][number]): string[] {
  const note = (item: Item): string =>
    `${standing(item)}, ${item.authority}${item.id === ids.at(-1) ? ", latest" : ""}`;
  const subject = about === undefined ? "that contradict each other" : `about ${showId(about)}`;
  return [
    `${count(ids.length, "item")} ${subject}`,
    ...indent(table(latestFew(ids).map((id) => itemRow(view, id, note)))),
  ];
}

/** What binds the work, and what waits. */
function sectionsOf(view: LedgerView, overview: Overview): string[] {
  const { inDoubt, stale, agenda, review, unread, conflicts, failed, unmet, questions, proposals, budgets } = overview;
  const force = (rule: Item): string => `${rule.force}${rule.status === "valid" ? "" : `, ${standing(rule)}`}`;
  const doubt = (item: Item) =>
    whichApply(standing(item), item.lease ? showLease(item.lease) : gist({ text: item.error }, 80)).join(": ");
  const open = new Set([...unmet, ...questions]);
  const order = ({ after = [] }: Item): string => {
    const [first, ...others] = after.filter((id) => open.has(id));
    return first === undefined
      ? ""
      : paint("dim", `after ${showId(first)}${others[0] ? ` and ${others.length} more` : ""}`);
  };
  const reviewRow = ({ id, rules }: Overview["review"][number]) => [
    showId(id),
    `under ${rules.map(showId).join(", ")}`,
    safe(view.get(id)?.title ?? id),
  ];
  const setbacks = overview.next.flatMap(({ id: goal, failed }) =>
    failed.map(({ id, outcome, reason }) => [showId(id), `for ${showId(goal)}`, outcome, gist({ text: reason })]),
  );
  const approved = overview.awaiting.flatMap(({ id, approved }) => (approved ? id : []));
  return [
    ...section("In force", rulesInForce(view), (rule) => [showId(rule.id), force(rule), gist(rule, 400)]),
    ...itemSection(view, "May have happened", inDoubt, doubt),
    ...itemSection(view, "Already done, and now stale", stale),
    ...section("Reopened, in the order to take them", agenda, agendaRow(view)),
    ...section("To review: done before something changed", review, reviewRow),
    ...itemSection(view, "Read by no model, so nobody knows what they change", unread),
    ...section("Conflicts", conflicts, (conflict) => ({ lines: conflictLines(view, conflict) })),
    ...section("Failed", failed, ({ id, attempts, error }) => [
      showId(id),
      count(attempts, "attempt"),
      gist({ text: error }),
    ]),
    ...itemSection(view, "Criteria not met", unmet, order),
    ...itemSection(view, "Open questions", questions, order),
    ...section("Tried already", setbacks, (row) => row),
    ...section("Proposals", proposals, (proposal) => ({ lines: proposalLines(view, proposal, budgets) })),
    ...showWarnings(overview.warnings),
    ...itemSection(view, "Approved, and not run yet", approved),
    ...section("Left to spend", budgets, (budget) => [showId(budget.name), balance(budget)]),
  ];
}

/** The most pressing things, each with the command that deals with it. `holdups` are known only after a look outside. */
function nextSteps(view: LedgerView, overview: Overview, holdups?: readonly Holdup[]): string[] {
  const { inDoubt, stale, agenda, review, unread, proposals, awaiting, conflicts, failed, next } = overview;
  const isRunning = (id: string): boolean => view.get(id)?.phase === "running" && view.get(id)?.lease?.live !== false;
  const blockedBy = (wanted: string) => overview.blockers.find(({ cause }) => cause === wanted)?.id;
  const [unsettled, running] = [inDoubt.find((id) => !isRunning(id)), inDoubt.find(isRunning)];
  const approved = awaiting.find((each) => each.approved)?.id;
  const disputed = view.items({ status: "disputed" }).find(({ disputes }) => disputes)?.id;
  const [unconfirmed] = view.items({ status: "unverified", kind: "instruction", limit: 1 });
  const due = next.find(({ id }) => view.get(id)?.kind === "criterion") ?? next[0];
  const asSeen = proposals[0]?.changed.length ? ` --seen ${overview.seq}` : "";
  const steps = [
    [unsettled, "Find out whether ID happened, then: reliance settle ID done (or failed)"],
    [running, "Wait for ID. If its worker has died, it is in doubt once its lease lapses: reliance resume"],
    [agenda[0]?.id, "Look at ID again, then revise, reaffirm or retract it: reliance why ID"],
    [stale[0], "Reaffirm ID if it is still right, or undo it and settle it as compensated: reliance why ID"],
    [review[0]?.rules[0], "Look at the work done under ID. If all of it is still right: reliance reviewed ID"],
    [
      unread[0],
      "Have a model read what is unread: reliance triage --judge COMMAND. Or answer for it: reliance reviewed --all",
    ],
    [proposals[0]?.id, `Answer the proposal: reliance approve ID${asSeen} (or decline)`],
    [approved, "Run ID again, now that it is approved."],
    [conflicts[0]?.disputed[0], "End the conflict: revise or retract ID, or what it conflicts with"],
    [disputed, "Confirm, revise or retract ID, which is disputed: reliance why ID"],
    [unconfirmed?.id, "Say whether ID is a rule: reliance confirm ID (or retract)"],
    [failed[0]?.id, "Run ID again, or drop its failure: reliance retract ID"],
    [blockedBy("unfinished"), "Wait for the step ID. If its worker has died, run it again or retract it."],
    [blockedBy("watches-nothing"), "What answers ID rests on a tree with no files. Give that a better probe."],
    [due?.id, "Record what answers ID, with --answers ID"],
  ] as const;
  const lines = steps.flatMap(([id, advice]) => (id === undefined ? [] : advice.split("ID").join(argument(id))));
  if (overview.unfinishedRewind) lines.unshift(safe(adviceOnUnfinished(overview.unfinishedRewind)));
  lines.push(...(holdups ?? []).map(({ problem, advice }) => safe([problem, advice].filter(Boolean).join(" "))));
  if (lines.length > 0) return ["", paint("bold", "Next"), ...indent(lines)];
  return ["", holdups ? "Nothing is waiting." : "Nothing on record is waiting. To look outside too: reliance resume"];
}

/** A coding agent's failed pushes and the like, which hold nothing up. Only a ledger with checkouts loads their reader. */
export async function showFailedCalls(view: LedgerView): Promise<string[]> {
  if (!hasCheckouts(view)) return [];
  const { failedCallsIn } = await import("../../coding/project/failed-calls.js");
  return section("Failed calls", failedCallsIn(view), safe);
}

export const showStatus = async (view: LedgerView, overview: Overview): Promise<string[]> => [
  tally(overview),
  ...(await showFailedCalls(view)),
  ...sectionsOf(view, overview),
  ...nextSteps(view, overview),
];

/** What a look outside found, and what followed from it. */
function changedOutside(view: LedgerView, repair: Repair): string[] {
  const ids = repair.changed.map(({ id }) => id).filter((id) => view.get(id)?.kind !== "effect");
  const how = (item: Item): string => (item.status === "valid" ? `now v${item.version}` : standing(item));
  const found = ids.length > 0 ? itemSection(view, "Changed outside", ids, how) : ["", "Nothing changed outside."];
  return [...found, ...consequences(view, repair)];
}

export function showRecheck(view: LedgerView, repair: Repair, { ids = [] }: { ids?: string[] }): string[] {
  const warnings = view.status().warnings.filter(({ id }) => ids.length === 0 || ids.includes(id));
  return [...changedOutside(view, repair), ...showWarnings(warnings)];
}

/** A shift handover: what changed outside, what may have happened, what is left, and what to do first. */
export async function showResumption(view: LedgerView, resumption: Resumption) {
  // What was reopened or became stale is listed below, with what was so already.
  const news = changedOutside(view, { ...resumption.repair, reopened: [], effects: [] });
  return [
    tally(resumption),
    ...news,
    ...(await showFailedCalls(view)),
    ...sectionsOf(view, resumption),
    ...nextSteps(view, resumption, resumption.holdups ?? []),
  ];
}
