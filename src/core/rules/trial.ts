import type { Actor } from "../model/authority.js";
import { forCommand } from "../model/errors.js";
import { isRedaction, type LedgerEvent } from "../model/events.js";
import type { Repair } from "../model/repair.js";
import { Draft } from "../state/draft.js";
import type { View } from "../state/view.js";
import { checkPins } from "./check-pins.js";
import type { Deciding } from "./decide/context.js";
import { noteNewRules } from "./decide/new-rules.js";
import { evolve } from "./evolve/evolve.js";
import { repairOf } from "./repair.js";

/** Decides one transaction against the view. It is pure, and may be run again. */
export type Plan<Value = void> = (context: Deciding) => Value;

/** What a writer knew, which decides the versions that its bare ids pin. */
export type AsOf = Pick<Deciding, "seen" | "read" | "putByOthers" | "isApproved">;

export interface Trial<Value> {
  /** Still in the view. Undo it unless it commits before anyone can read. */
  readonly draft: Draft;
  /** Empty when the transaction changes nothing. The draft has then been undone already. */
  readonly events: readonly LedgerEvent[];
  readonly repair: Repair;
  readonly value: Value;
}

/** Spelling out a time is a tenth of a small write, and many writes share a millisecond. */
let latest = { ms: Number.NaN, time: "" };

/** Decides, evolves and propagates. A refusal leaves the view as it was. */
export function tryPlan<Value>(
  view: View,
  { actor, seen, read, putByOthers, isApproved, nowMs }: AsOf & { actor: Actor; nowMs: number },
  plan: Plan<Value>,
): Trial<Value> {
  if (latest.ms !== nowMs) latest = { ms: nowMs, time: new Date(nowMs).toISOString() };
  const draft = new Draft(view, { actor, time: latest.time, seq: view.seq + 1 });
  const { events } = draft;
  const emit = (event: LedgerEvent): void => evolve(draft, event);
  const checks: [position: number | undefined, check: () => void][] = [];
  const atEnd = (check: () => void): void => void checks.push([context.position, check]);
  const context: Deciding = {
    view,
    draft,
    actor,
    seen,
    read,
    putByOthers,
    isApproved,
    nowMs,
    emit,
    atEnd,
    named: new Set(),
  };
  let trial: Trial<Value>;
  try {
    const value = plan(context);
    noteNewRules(context);
    checkPins(draft);
    trial = { draft, events, value, repair: repairOf(draft, context.named) };
    for (const [position, check] of checks) forCommand(position, check);
  } catch (error) {
    draft.undo();
    throw error;
  }
  // A redaction has history to rewrite, even where the view had nothing to forget.
  if (!draft.isEmpty() || events.some(isRedaction)) return trial;
  draft.undo();
  return { ...trial, events: [], repair: Object.freeze({ ...trial.repair, seq: view.seq }) };
}

/** The `Repair` that a plan would bring, with nothing kept. */
export function preview(view: View, writer: AsOf & { actor: Actor; nowMs: number }, plan: Plan): Repair {
  const { draft, events, repair } = tryPlan(view, writer, plan);
  if (events.length > 0) draft.undo();
  return repair;
}
