import { refuse } from "../../model/errors.js";
import { isWithdrawn } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import type { View } from "../../state/view.js";
import { type Common, type Deciding, notesOf } from "./context.js";
import { liveLease, stillHolds } from "./leases.js";
import { failedMembers } from "./series.js";
import type { AskedStep } from "./steps.js";

export type StepPlacement = Pick<AskedStep, "answers" | "scope"> & { readonly session?: string };

/**
 * Whether a failure holds up `complete` by itself. A reopened item's does not: undoing the correction leaves nothing to
 * do.
 */
function isBlocking(view: View, id: string): true | undefined {
  const node = view.ids.find(id);
  return node === undefined || view.status(node) !== "reopened" || undefined;
}

export function failStep(context: Deciding, id: string, fence: number, error: string, step?: StepPlacement): void {
  if (!stillHolds(context, id, fence)) return;
  // With no item to say where the step applies, its error would go into every tenant's brief.
  const everywhere = step?.session === undefined ? {} : undefined;
  const scope = context.view.ids.find(id) === undefined ? (step?.scope ?? everywhere) : undefined;
  const blocking = isBlocking(context.view, id);
  context.emit({ type: "finished", name: id, error, answers: step?.answers, blocking, scope });
}

/** A budget has kept a step or an effect from beginning. It is noted once, however often the script is run. */
export function noteUnfunded(context: Deciding, id: string, error: string): void {
  const { view } = context;
  if (view.ids.find(id) !== undefined || view.tables.failures.get(id)?.blocking || liveLease(context, id)) return;
  context.emit({ type: "finished", name: id, error, blocking: true });
}

/** Notes that outside work, such as a handoff, has failed. With no `error`, it clears that failure. */
export function noteOutcome(context: Deciding, name: string, error?: string): void {
  const { view } = context;
  const node = view.ids.find(name);
  if (error === undefined && view.tables.failures.has(name)) context.emit({ type: "finished", name });
  if (error !== undefined && node !== undefined && !isWithdrawn(view.status(node)))
    context.emit({ type: "finished", name, error, blocking: true });
}

/** Whether a failure, or a first run that never ended, is all that there is to retract under this id. */
export function isOnlyFailure({ ids, records, tables }: View, id: string): boolean {
  const node = ids.find(id);
  if (node === undefined) return tables.failures.has(id) || tables.leases.has(id);
  return tables.failures.has(id) && records.get(node).effect !== undefined;
}

export function dismissFailure(context: Deciding, name: string, command: Common): void {
  if (liveLease(context, name)) refuse("lease", `The step ${quote(name)} is running again.`, "Wait for its outcome.");
  context.emit({ type: "finished", name, ...notesOf(command) });
}

/** A series has begun a member with newer input, so its earlier failures no longer hold up `complete`. */
export function dropOvertakenFailures(context: Deciding, { id, series }: { id: string; series?: string }): void {
  const { view } = context;
  if (series === undefined || view.tables.failures.size === 0) return;
  for (const name of failedMembers(view, series)) {
    if (name !== id && view.tables.failures.has(name)) context.emit({ type: "finished", name });
  }
}
