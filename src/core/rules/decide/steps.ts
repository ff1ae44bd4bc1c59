import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import type { StepInputs, StepState } from "../../model/events.js";
import { isWithdrawn, type Kind, type Pin } from "../../model/item.js";
import { defined, digest, sameJson } from "../../model/json.js";
import { changesBetween, restlessNames } from "../../model/reruns.js";
import { EVERYWHERE, type Scope } from "../../model/scope.js";
import type { Selection } from "../../model/selection.js";
import { quote } from "../../model/wording.js";
import { briefReaders } from "../../state/indexes.js";
import { tookBrief } from "../../state/matches.js";
import { lastTicket } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import { charge } from "./budgets.js";
import { authorityAfter, type Deciding, type Target, target } from "./context.js";
import { checkFence, liveLease, stillHolds } from "./leases.js";
import { asItIs, checkAnswerable } from "./pins.js";
import { checkKind, recordOrPut } from "./record.js";
import { reviseItem } from "./revise.js";

/** A step as it is asked for. */
export interface AskedStep {
  readonly id: string;
  readonly kind?: Kind;
  readonly scope?: Scope;
  readonly about?: string;
  readonly answers?: string;
  /** The stored result will not do, for a reason that no digest shows: its schema asks for something else, say. */
  readonly isMisfit?: boolean;
  readonly cost?: Readonly<Record<string, number>>;
  readonly again?: boolean;
  readonly leaseMs: number;
  readonly fence?: number;
  readonly takes: StepInputs;
  /** The items that it closes over. */
  readonly items: readonly Pin[];
  readonly unseen?: readonly string[];
  /** Absent if its code is not tracked. It gives nothing for a step without a schema. */
  readonly schemaDigest?: () => string | undefined;
}

/**
 * What to do about a step. It is asked `again` once its status has followed what was just written, and
 * `await`s a promise that it closes over, where only that can tell whether the stored result will do.
 */
export type StepStart =
  { readonly next: "reuse" | "wait" | "again" | "await" } | { readonly next: "run"; readonly fence: number };

/** A run that has returned. */
export interface FinishedRun {
  readonly fence: number;
  /** Of the stored item when the run began, if there was one. */
  readonly found?: { readonly version: number; readonly seq: number };
  readonly result: Checked<"put">;
  readonly pins: readonly Pin[];
  readonly selections: readonly Selection[];
  readonly nested: readonly string[];
  /** Its schema changed what it returned. */
  readonly isShaped: boolean;
  readonly left: StepInputs["left"];
  /** Present if it took a brief. */
  readonly briefed?: { readonly task?: string };
}

/** A digest of the task that a brief gives here. */
export function taskOf(view: View): string | undefined {
  const { task } = Object(lastTicket(view.tables));
  return task ? digest(task) : undefined;
}

/** What a stored step is now wanted with, unless it ran with just that. Code that is not tracked is no reason to run. */
function wantedWith(view: View, item: Target, step: AskedStep): StepInputs | undefined {
  const { step: stored = {} } = item.record;
  const schema = stored.schema && step.schemaDigest ? step.schemaDigest() : stored.schema;
  const wanted = defined({ ...step.takes, schema, task: tookBrief(item.record) ? taskOf(view) : undefined });
  return step.isMisfit || changesBetween(stored, wanted).length > 0 ? wanted : undefined;
}

/** Whether the stored result rests on a promise that has not settled this time. */
function awaitsPromise({ awaited = [] }: StepState, { takes }: AskedStep): boolean {
  return awaited.some((digest, at) => digest !== "" && takes.awaited?.[at] === "");
}

/** Ends what a reuse shows to be over: a failure that has been put right since, and a row of reruns. */
function noteReuse(context: Deciding, { id, record: { step } }: Target): void {
  if (context.view.tables.failures.has(id) && !liveLease(context, id)) context.emit({ type: "finished", name: id });
  if (restlessNames(step, 2).length > 0) context.emit({ type: "stepped", id, ...step, changed: undefined });
}

/** Reopens the steps whose brief gave another task than it would now. */
export function noteTask(context: Deciding): void {
  const { view } = context;
  const task = taskOf(view);
  for (const node of [...briefReaders(view)].sort((a, b) => a - b)) {
    const { step } = view.records.get(node);
    if (!step || step.task === task) continue;
    const { nested: _, unseen: __, changed: ___, wanted, ...takes } = step;
    context.emit({ type: "stepped", id: view.id(node), ...step, wanted: defined({ ...(wanted ?? takes), task }) });
  }
}

/**
 * Brings a swept step back, and notes whether it is now wanted with other inputs than it ran with. Noting that
 * before the run means that a run which fails, or is killed, leaves the old result reopened and not valid.
 */
function takeUp(context: Deciding, item: Target, wanted?: StepInputs): boolean {
  const { id, record } = item;
  const { step = {}, swept } = record;
  const isNews = !sameJson(step.wanted, wanted);
  if (swept || isNews) authorityAfter(context, item, {});
  if (swept) context.emit({ type: "revived", id });
  if (isNews) context.emit({ type: "stepped", id, ...step, wanted });
  return swept || isNews;
}

/** Takes the step's lease, unless the stored item will do or someone else has the lease. */
export function startStep(context: Deciding, step: AskedStep, borrowed?: number): StepStart {
  const { view } = context;
  const { id } = step;
  const node = view.ids.find(id);
  if (node === undefined) checkKind(context, id, step.kind ?? "artifact", {});
  else {
    const [record, status] = [view.records.get(node), view.status(node)];
    if (record.kind === "effect" || record.kind !== (step.kind ?? record.kind)) {
      refuse("exists", `${quote(id)} exists, and its kind is ${record.kind}.`);
    }
    if (isWithdrawn(status) && !record.swept && !record.rewound)
      refuse("unsupported", `${quote(id)} is ${status}.`, "Confirm it first.");
    // Two workers that ask with different inputs take turns, and do not spoil each other's runs.
    const wanted = wantedWith(view, { id, node, record }, step);
    if (wanted && isTaken(context, step, borrowed)) return { next: "wait" };
    const { step: stored } = record;
    const mayHold = !wanted && !step.again && !record.rewound && (status !== "reopened" || stored?.wanted);
    if (mayHold && stored && awaitsPromise(stored, step)) return { next: "await" };
    // What a rewind gave up is not reused. It stays retracted until a run has replaced it.
    if (!record.accepted && !record.rewound && takeUp(context, { id, node, record }, wanted)) return { next: "again" };
    if (status !== "reopened" && !record.rewound && !step.again) {
      noteReuse(context, { id, node, record });
      return { next: "reuse" };
    }
    authorityAfter(context, target(context, id), {});
  }
  if (step.fence !== undefined) checkFence(context, id, step.fence);
  if (isTaken(context, step, borrowed)) return { next: "wait" };
  if (step.answers !== undefined) checkAnswerable(context, id, step.answers);
  charge(context, step.cost);
  const fence = ownFence(context, step, borrowed) ?? context.draft.stamp.seq;
  context.emit({ type: "leased", name: id, fence, untilMs: context.nowMs + step.leaseMs, step: true });
  return { next: "run", fence };
}

function ownFence(context: Deciding, { id, fence }: AskedStep, borrowed?: number): number | undefined {
  return fence ?? (borrowed !== undefined && stillHolds(context, id, borrowed) ? borrowed : undefined);
}

function isTaken(context: Deciding, step: AskedStep, borrowed?: number): boolean {
  return ownFence(context, step, borrowed) === undefined && liveLease(context, step.id) !== undefined;
}

/** Whether a run that lost its lease is as good as its successor's will be. If it were dropped, neither might ever end. */
function isStillGood(view: View, { found, result, pins }: FinishedRun): boolean {
  if (view.recordOf(result.id)?.seq !== found?.seq) return false;
  return pins.every(({ id, version }) => {
    const member = view.node(id);
    return view.records.get(member).version === version && view.engine.level(member) > 0;
  });
}

/** What a step is run for, each with the number of runs in a row that it has now caused. */
function causesOfRun(step: StepState = {}): StepState["changed"] {
  const counts = new Map(Object.entries(step.changed ?? {}));
  const names = step.wanted ? changesBetween(step, step.wanted) : [];
  return names.length > 0 ? Object.fromEntries(names.map((name) => [name, (counts.get(name) ?? 0) + 1])) : undefined;
}

/** Stores a run's result, and says whether it did. If not, the step must be asked for again. */
export function finishStep(context: Deciding, step: AskedStep, ran: FinishedRun): boolean {
  const { view } = context;
  const { id } = step;
  if (stillHolds(context, id, ran.fence)) context.emit({ type: "finished", name: id });
  else if (step.fence !== undefined || !isStillGood(view, ran)) return false;

  // A spread that is followed by fields takes microseconds, and every step comes this way.
  const result = Object.assign({}, ran.result, { reliesOn: asItIs(ran) as Checked<"put">["reliesOn"] });
  const old = view.recordOf(id);
  const changed = old && causesOfRun(old.step);
  if (!old) recordOrPut(context, Object.assign(result, { op: "record" }));
  else {
    if (old.rewound && old.seq === ran.found?.seq) context.emit({ type: "revived", id });
    const item = target(context, id);
    // Whoever corrected or retracted the item meanwhile knew something that this run did not.
    if (item.record.version !== ran.found?.version || item.record.retraction) return false;
    // An option that the last run had, and this one has not, goes.
    const placed = item.record.step?.options ? { scope: result.scope ?? EVERYWHERE, about: result.about ?? null } : {};
    reviseItem(context, item, { ...result, ...placed, exactData: true });
  }
  const schema = ran.isShaped ? step.schemaDigest?.() : undefined;
  const takes = Object.assign({}, step.takes, { left: ran.left, schema });
  const task = ran.briefed?.task;
  const wanted = ran.briefed && task !== taskOf(view) ? defined({ ...takes, task: taskOf(view) }) : undefined;
  const nested = ran.nested.length > 0 ? ran.nested : undefined;
  const state: StepState = defined(Object.assign(takes, { task, wanted, nested, unseen: step.unseen, changed }));
  if (!sameJson(view.records.get(view.node(id)).step, state)) context.emit({ type: "stepped", id, ...state });
  return true;
}

/** Tells other workers what a running step awaits. */
export function noteWait(context: Deciding, id: string, fence: number, on: string): void {
  if (!stillHolds(context, id, fence) || awaitedBy(context.view, id).includes(on)) return;
  context.emit({ type: "awaited", name: id, fence, on });
}

/** What the present holder of a step's lease has said that it awaits. */
export function awaitedBy(view: View, id: string): readonly string[] {
  const wait = view.tables.waits.get(id);
  return wait && stillHolds({ view }, id, wait.fence) ? wait.on : [];
}
