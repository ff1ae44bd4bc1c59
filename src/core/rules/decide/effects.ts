import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import type { Phase } from "../../model/item.js";
import { sameJson } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import type { EffectState } from "../../state/record.js";
import { approvalOf } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import { describeWeakness } from "../../state/weakness.js";
import { lackOfApproval, withdrawApproval } from "./approvals.js";
import { charge } from "./budgets.js";
import { authorityAfter, type Deciding, notesOf, requireAuthority, type Target, target } from "./context.js";
import { dropOvertakenFailures } from "./failures.js";
import { DEFAULT_LEASE_MS, lease, liveLease } from "./leases.js";
import { create } from "./record.js";
import { reviseItem } from "./revise.js";
import { inputDigest, noteReplacements, undoReplacement } from "./series.js";
import { expire } from "./sightings.js";

export type Intent = Checked<"intend"> & {
  readonly series?: string;
  readonly approval?: "user";
  readonly required?: boolean;
};
export type EffectOutcome = Pick<Checked<"settle">, "result" | "error" | "reason" | "source"> & {
  readonly awaitsResult?: true;
  readonly secondHand?: true;
};

const OWN_ID = "An effect needs an id of its own.";

export function effectOf({ id, record }: Target): EffectState {
  return record.effect ?? refuse("invalid", `${quote(id)} is not an effect: its kind is ${record.kind}.`);
}

/** An effect's phase by the store's clock: one whose lease has lapsed is in doubt. */
export function phaseNow(context: Deciding, id: string): Phase | undefined {
  const record = context.view.recordOf(id);
  if (!record) return undefined;
  const { kind, effect } = record;
  if (!effect) refuse("exists", `${quote(id)} exists, and its kind is ${kind}.`, OWN_ID);
  return effect.phase === "running" && !liveLease(context, id) ? "in-doubt" : effect.phase;
}

/** The gate before every run, in the transaction that says that it may begin. */
export function clearToRun(context: Deciding, { id, cost }: Intent): void {
  const { view } = context;
  expire(context);
  charge(context, cost);
  context.atEnd(() => {
    const node = view.node(id);
    if (view.engine.support(node) === 2) return;
    refuse("unsupported", `${quote(id)} was not run, because ${describeWeakness(view, node, 2)}.`);
  });
}

/** Takes the next fence of an effect that is in doubt. What it set out to do stays as it was. */
export function takeOver(context: Deciding, intent: Intent): number {
  const item = target(context, intent.id, intent);
  authorityAfter(context, item, intent);
  const fence = (effectOf(item).fence ?? 0) + 1;
  context.emit({ type: "intended", id: item.id, fence, doubt: true, ...notesOf(intent) });
  return lease(context, item.id, intent.leaseMs ?? DEFAULT_LEASE_MS, fence);
}

/** Two requests of one chat may decide on the same call at once, under two ids. `ifSeq` lets only the first begin. */
function checkUnrivalled({ view }: Deciding, { id, session, text, input, ifSeq }: Intent): void {
  if (ifSeq === undefined || session === undefined) return;
  const rival = view.inSession(session).findLast((node) => {
    const record = view.lastEvents.values[node] > ifSeq ? view.records.get(node) : undefined;
    return record?.effect !== undefined && record.text === text && sameJson(record.effect.input, input);
  });
  if (rival !== undefined)
    refuse("conflict", `${quote(id)} was not run: ${quote(view.id(rival))} is the same, and changed after ${ifSeq}.`);
}

/** Begins an effect that is new, or that is known not to have happened. */
export function begin(context: Deciding, intent: Intent): number {
  const { id, series, text = id, input, reversibleUntil, compensates } = intent;
  const unapproved = lackOfApproval(context, intent);
  checkUnrivalled(context, intent);
  let fence = 1;
  if (context.view.ids.find(id) === undefined) {
    if (liveLease(context, id)) refuse("exists", `${quote(id)} is a running step.`, OWN_ID);
    create(context, id, { ...intent, op: "record", kind: "effect", text });
  } else {
    const item = target(context, id, intent);
    fence += effectOf(item).fence ?? 0;
    reviseItem(context, item, intent);
  }
  if (compensates !== undefined) checkReversible(context, target(context, compensates));
  const digest = series === undefined ? undefined : inputDigest(id, input);
  const required = intent.required || undefined;
  context.emit({ type: "intended", id, fence, input, reversibleUntil, compensates, series, digest, required });
  dropOvertakenFailures(context, intent);
  clearToRun(context, intent);
  // This refusal comes last, so that nobody is asked about what could not run anyway.
  context.atEnd(() => {
    if (unapproved) throw unapproved;
  });
  return lease(context, id, intent.leaseMs ?? DEFAULT_LEASE_MS, fence);
}

function checkReversible(context: Deciding, item: Target): void {
  const { phase } = effectOf(item);
  authorityAfter(context, item, {});
  if (phase === "running" || phase === "in-doubt") refuseInDoubt(context, item.id);
  if (phase !== "done") refuse("unsupported", `${quote(item.id)} is ${phase}, so there is nothing to undo.`);
}

export function refuseInDoubt(context: Deciding, id: string): never {
  const held = liveLease(context, id);
  if (held) {
    const advice = "Unless that attempt is yours, wait for its outcome, and do not settle it.";
    refuse("in-doubt", `${quote(id)} began and has no outcome: ${quote(held.holder)} is still running it.`, advice);
  }
  return refuse("in-doubt", `${quote(id)} began and has no outcome.`, "Find out whether it happened, then settle it.");
}

export function refuseCompensated(id: string): never {
  return refuse("unsupported", `${quote(id)} was compensated.`, "Doing it again needs a new id.");
}

/** Whether a redaction or a salvage has taken away the input that a retry out of doubt would have to repeat. */
export function hasLostInput(view: View, intent: Intent): boolean {
  const { input, erased, began } = view.records.get(view.node(intent.id)).effect as EffectState;
  return input === undefined && (erased === true || (began === undefined && intent.input !== undefined));
}

/** Begins an effect for a caller that runs it itself, or refuses. */
export function intend(context: Deciding, intent: Intent): void {
  const { id } = intent;
  const phase = phaseNow(context, id);
  if (phase === "done") refuse("exists", `${quote(id)} is done.`, "Do not do it again.");
  if (phase === "compensated") refuseCompensated(id);
  // Once the user has been asked about an id, nobody below them begins it without a yes.
  const isAsked = approvalOf(context.view.tables, intent) && outranks("user", context.actor.authority);
  if (phase === undefined || phase === "failed") begin(context, isAsked ? { ...intent, approval: "user" } : intent);
  else if (phase === "running" || !intent.idempotent || hasLostInput(context.view, intent)) refuseInDoubt(context, id);
  else {
    takeOver(context, intent);
    clearToRun(context, intent);
  }
}

/** Whether an outcome supplies the result that a done effect lacks, or has only at second hand. */
function fillsIn(item: Target, outcome: EffectOutcome): boolean {
  const { result, awaitsResult, secondHand, erased } = effectOf(item);
  // What was redacted must not come back.
  if (erased || outcome.awaitsResult) return false;
  if (result !== undefined && (!secondHand || outcome.secondHand)) return false;
  return outcome.result !== undefined || awaitsResult === true;
}

/** Records that an effect is done. That counts even from an attempt whose lease has lapsed, or was taken over. */
export function noteDone(context: Deciding, item: Target, outcome: EffectOutcome): void {
  const { id } = item;
  const { phase, compensates, series, digest } = effectOf(item);
  const { result, error, awaitsResult, secondHand } = outcome;
  const said = { result, error, secondHand, ...notesOf(outcome) };
  if (phase === "done" || phase === "compensated") {
    if (fillsIn(item, outcome)) context.emit({ type: "settled", id, phase, ...said });
    return;
  }
  context.emit({ type: "settled", id, phase: "done", awaitsResult, series, digest, ...said });
  if (series !== undefined) noteReplacements(context, series, id);
  const approval = approvalOf(context.view.tables, { id, series });
  if (approval?.effect === id) withdrawApproval(context, { id, series });
  if (compensates !== undefined) context.emit({ type: "settled", id: compensates, phase: "compensated" });
}

/** An effect was not done after all, so it replaces and compensates nothing. `was` is its state before. */
export function undoDone(context: Deciding, id: string, was: EffectState): void {
  const { series, replacedBy, compensates } = was;
  if (series !== undefined && replacedBy === undefined) undoReplacement(context, series, id);
  if (compensates !== undefined) context.emit({ type: "settled", id: compensates, phase: "done" });
}

/** Whether the actor has the authority that began the effect. A user's later attempt may have raised the item's own. */
function couldHaveBegun({ view, actor }: Deciding, { node, record }: Target): boolean {
  const first = view.records.version(node, 1) ?? record;
  return !record.accepted && !outranks(first.stamp.actor.authority, actor.authority);
}

/**
 * Only its holder or the user may end a live attempt. A waiting worker would begin the next while the first may still
 * succeed.
 */
function checkMayEnd(context: Deciding, id: string): void {
  const { name, authority } = context.actor;
  const held = liveLease(context, id);
  if (!held || !outranks("user", authority) || (held.holder === name && held.authority === authority)) return;
  const until = new Date(held.untilMs).toISOString();
  const who = "Until that lapses, only they or the user can say that it did not happen.";
  refuse("lease", `${quote(held.holder)} is running ${quote(id)}, with a lease until ${until}.`, who);
}

export function settle(context: Deciding, command: Checked<"settle">): void {
  const { id, result, error, fence } = command;
  const item = target(context, id, command);
  const effect = effectOf(item);
  const isSecondHand = fence === undefined && effect.fence !== undefined && outranks("user", context.actor.authority);
  const outcome: EffectOutcome = isSecondHand ? { ...command, secondHand: true } : command;
  const isKnown = command.phase === effect.phase || (command.phase === "done" && effect.phase === "compensated");
  if (isKnown && !(command.phase === "done" && fillsIn(item, outcome))) return;
  if (!isKnown && effect.phase === "compensated") refuseCompensated(id);
  if (fence !== undefined && fence > (effect.fence ?? 0)) refuse("invalid", `${quote(id)} had no attempt ${fence}.`);
  if (command.phase === "done") {
    if (fence === undefined || !couldHaveBegun(context, item)) authorityAfter(context, item, command);
    noteDone(context, item, outcome);
    return;
  }
  // This comes before authority, whose refusal would advise a proposal.
  if (command.phase !== "compensated") checkMayEnd(context, id);
  authorityAfter(context, item, command);
  if (fence !== undefined && fence !== effect.fence) {
    refuse("lease", `Attempt ${fence} of ${quote(id)} has been overtaken, so it cannot speak for the effect.`);
  }
  if (command.phase === "compensated") checkReversible(context, item);
  // While its result is unread, `done` only says that the tool returned. Whoever reads it may raise a doubt.
  else if (effect.phase === "done" && !(item.record.unread && command.phase === "in-doubt"))
    requireAuthority(context, "user", `Saying that ${quote(id)} is not done after all`);
  // A retry out of doubt that failed says nothing of the first attempt, so the effect stays in doubt.
  const isRetry = fence !== undefined && effect.phase === "running" && effect.doubt;
  const phase = isRetry ? "in-doubt" : command.phase;
  context.emit({ type: "settled", id, phase, result, error, ...notesOf(command) });
  if (effect.phase === "done" && command.phase !== "compensated") undoDone(context, id, effect);
}

/** Puts on record that the effects whose leases have lapsed are in doubt. */
export function noteLapses(context: Deciding): void {
  const { view } = context;
  for (const node of view.columns.unsettled.where(1)) {
    const id = view.id(node);
    const { effect, accepted } = view.records.get(node);
    if (accepted || effect?.phase !== "running" || liveLease(context, id)) continue;
    context.emit({ type: "settled", id, phase: "in-doubt", error: "Its lease lapsed before it reported an outcome." });
  }
}
