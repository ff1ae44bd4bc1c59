import { isInForce, STATUSES } from "../../core/model/item.js";
import { adviceOnUnfinished } from "../../core/model/unfinished.js";
import { safe } from "../../core/platform/terminal.js";
import type { Item, LedgerView, Overview, Resumption } from "../../index.js";
import { showLease } from "./effects.js";
import { proposalLines } from "./proposal.js";
import { consequences } from "./repair.js";
import { argument, count, figure, indent, paint, showStatus as painted, section, showId, table } from "./text.js";
import { gist, type Items, itemRows, standing } from "./wording.js";

export function agendaRows(items: Items, agenda: Overview["agenda"]): string[] {
  const entries = new Map(agenda.map((entry) => [entry.id, entry]));
  return itemRows(items, [...entries.keys()], ({ id }) => {
    const { ready, needs } = entries.get(id) as Overview["agenda"][number];
    const who = needs === "user" || needs === "system" ? `, needs ${needs}` : "";
    return (ready ? "ready" : paint("dim", "waiting")) + who;
  });
}

export function balance({ limit, spent, left }: Overview["budgets"][number]): string {
  return limit === null ? `${figure(spent)} spent, with no cap` : `${figure(left ?? 0)} left of ${figure(limit)}`;
}

function tally({ seq, counts }: Overview): string {
  const present = STATUSES.toReversed().filter((status) => counts[status] > 0);
  const total = present.reduce((sum, status) => sum + counts[status], 0);
  const parts = present.map((status) => painted(status, `${figure(counts[status])} ${status}`));
  return `${count(total, "item")} at seq ${seq}${total ? `: ${parts.join(", ")}` : ""}.`;
}

function inForce(view: LedgerView, most: number): string[] {
  const rules = view.items({ kind: "instruction" }).filter(isInForce);
  const row = (rule: Item): string[] => [
    showId(rule.id),
    `${rule.force}${rule.status === "valid" ? "" : `, ${standing(rule)}`}`,
    gist(rule, 400),
  ];
  return section("In force", rules, (shown) => table(shown.map(row)), most);
}

export function showWarnings(warnings: Overview["warnings"], most: number): string[] {
  const rows = (shown: Overview["warnings"]): string[] =>
    shown.map(({ id, message }) => `${showId(id)}  ${safe(message)}`);
  return section("Warnings", warnings, rows, most);
}

function reviewRows(items: Items, entries: Overview["review"]): string[] {
  const name = (id: string): string => safe(items.get(id)?.title ?? id);
  return table(entries.map(({ id, rules }) => [showId(id), `under ${rules.map(showId).join(", ")}`, name(id)]));
}

function conflictLines(items: Items, { about, items: ids }: Overview["conflicts"][number], most: number): string[] {
  const latest = ids.slice(-Math.max(most, 2));
  const note = (item: Item): string =>
    `${standing(item)}, ${item.authority}${item.id === ids.at(-1) ? ", latest" : ""}`;
  const subject = about === undefined ? "that contradict each other" : `about ${showId(about)}`;
  return [`${count(ids.length, "item")} ${subject}`, ...indent(itemRows(items, latest, note))];
}

function waiting(items: Items, overview: Overview, most: number): string[] {
  const rows = (ids: readonly string[]): string[] => itemRows(items, ids);
  const doubt = (item: Item): string => {
    const detail = item.lease ? showLease(item.lease) : gist({ text: item.error }, 80);
    return `${standing(item)}${detail && `: ${detail}`}`;
  };
  const open = new Set([...overview.unmet, ...overview.questions]);
  const order = ({ after = [] }: Item): string => {
    const [first, ...others] = after.filter((id) => open.has(id));
    return first === undefined
      ? ""
      : paint("dim", `after ${showId(first)}${others.length > 0 ? ` and ${others.length} more` : ""}`);
  };
  const goals = (ids: readonly string[]): string[] => itemRows(items, ids, order);
  const setbacks = overview.next.flatMap(({ id: goal, failed }) =>
    failed.map(({ id, outcome, reason }) => [showId(id), `for ${showId(goal)}`, outcome, gist({ text: reason })]),
  );
  const approved = overview.awaiting.flatMap(({ id, approved }) => (approved ? id : []));
  const failures = (failed: Overview["failed"]): string[] =>
    table(failed.map(({ id, attempts, error }) => [showId(id), count(attempts, "attempt"), gist({ text: error })]));
  return [
    ...section("May have happened", overview.inDoubt, (ids) => itemRows(items, ids, doubt), most),
    ...section("Already done, and now stale", overview.stale, rows, most),
    ...section("Reopened, in the order to take them", overview.agenda, (shown) => agendaRows(items, shown), most),
    ...section("To review: done before something changed", overview.review, (shown) => reviewRows(items, shown), most),
    ...section("Read by no model, so nobody knows what they change", overview.unread, rows, most),
    ...section(
      "Conflicts",
      overview.conflicts,
      (shown) => shown.flatMap((each) => conflictLines(items, each, most)),
      most,
    ),
    ...section("Failed", overview.failed, failures, most),
    ...section("Criteria not met", overview.unmet, goals, most),
    ...section("Open questions", overview.questions, goals, most),
    ...section("Tried already", setbacks, (shown) => table(shown), most),
    ...section(
      "Proposals",
      overview.proposals,
      (shown) => shown.flatMap((each) => proposalLines(items, each, overview.budgets)),
      most,
    ),
    ...showWarnings(overview.warnings, most),
    ...section("Approved, and not run yet", approved, rows, most),
    ...section(
      "Left to spend",
      overview.budgets,
      (shown) => table(shown.map((each) => [showId(each.name), balance(each)])),
      most,
    ),
  ];
}

/** The most pressing things, each with the command that deals with it. */
function next(items: LedgerView, overview: Overview): string[] {
  const { counts, inDoubt, stale, agenda, proposals, failed } = overview;
  const due = overview.next.find(({ id }) => items.get(id)?.kind === "criterion") ?? overview.next[0];
  const first = (status: Item["status"], kind?: Item["kind"]): string | undefined =>
    counts[status] > 0 ? items.items({ status, kind })[0]?.id : undefined;
  const isRunning = (id: string): boolean => {
    const { phase, lease } = items.get(id) as Item;
    return phase === "running" && lease?.live !== false;
  };
  const blockedBy = (wanted: string): string | undefined => overview.blockers.find(({ cause }) => cause === wanted)?.id;
  const asSeen = proposals[0]?.changed.length ? ` --seen ${overview.seq}` : "";
  const unsettled = inDoubt.find((id) => !isRunning(id));
  const steps: [string | undefined, (id: string) => string][] = [
    [unsettled, (id) => `Find out whether ${id} happened, then: reliance settle ${id} done (or failed)`],
    [
      inDoubt.find(isRunning),
      (id) => `Wait for ${id}. If its worker has died, it is in doubt once its lease lapses: reliance resume`,
    ],
    [agenda[0]?.id, (id) => `Look at ${id} again, then revise, reaffirm or retract it: reliance why ${id}`],
    [
      stale[0],
      (id) => `Reaffirm ${id} if it is still right, or undo it and settle it as compensated: reliance why ${id}`,
    ],
    [
      overview.review[0]?.rules[0],
      (id) => `Look at the work done under ${id}. If all of it is still right: reliance reviewed ${id}`,
    ],
    [
      overview.unread[0],
      () =>
        "Have a model read what is unread: reliance triage --judge COMMAND. Or answer for it: reliance reviewed --all",
    ],
    [proposals[0]?.id, (id) => `Answer the proposal: reliance approve ${id}${asSeen} (or decline)`],
    [overview.awaiting.find(({ approved }) => approved)?.id, (id) => `Run ${id} again, now that it is approved.`],
    [
      overview.conflicts[0]?.disputed[0],
      (id) => `End the conflict: revise or retract ${id}, or what it conflicts with`,
    ],
    [
      counts.disputed > 0 ? items.items({ status: "disputed" }).find(({ disputes }) => disputes)?.id : undefined,
      (id) => `Confirm, revise or retract ${id}, which is disputed: reliance why ${id}`,
    ],
    [first("unverified", "instruction"), (id) => `Say whether ${id} is a rule: reliance confirm ${id} (or retract)`],
    [failed[0]?.id, (id) => `Run ${id} again, or drop its failure: reliance retract ${id}`],
    [blockedBy("unfinished"), (id) => `Wait for the step ${id}. If its worker has died, run it again or retract it.`],
    [
      blockedBy("watches-nothing"),
      (id) => `What answers ${id} rests on a tree with no files. Give that a better probe.`,
    ],
    [due?.id, (id) => `Record what answers ${id}, with --answers ${id}`],
  ];
  const lines = steps.flatMap(([id, say]) => (id === undefined ? [] : [say(argument(id))]));
  if (overview.unfinishedRewind) lines.unshift(safe(adviceOnUnfinished(overview.unfinishedRewind)));
  return lines.length > 0 ? ["", paint("bold", "Next"), ...indent(lines)] : ["", "Nothing is waiting."];
}

export function showStatus(view: LedgerView, overview: Overview, most: number): string[] {
  return [tally(overview), ...inForce(view, most), ...waiting(view, overview, most), ...next(view, overview)];
}

/** What a look outside found. */
export function changedOutside(items: Items, changed: Resumption["repair"]["changed"], most: number): string[] {
  const ids = changed.map(({ id }) => id).filter((id) => items.get(id)?.kind !== "effect");
  const how = (item: Item): string => (item.status === "valid" ? `now v${item.version}` : standing(item));
  if (ids.length === 0) return ["", "Nothing changed outside."];
  return section("Changed outside", ids, (shown) => itemRows(items, shown, how), most);
}

/** A shift handover: what changed outside, what may have happened, what is left, and what to do first. */
export function showResumption(view: LedgerView, resumption: Resumption, most: number): string[] {
  const { repair } = resumption;
  return [
    tally(resumption),
    ...changedOutside(view, repair.changed, most),
    // What was reopened or became stale is listed below, with what was so already.
    ...consequences(view, { ...repair, reopened: [], effects: [] }, most),
    ...inForce(view, most),
    ...waiting(view, resumption, most),
    ...next(view, resumption),
  ];
}
