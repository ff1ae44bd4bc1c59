import * as field from "../../model/fields.js";
import type { Item } from "../../model/item.js";
import { defined } from "../../model/json.js";
import { parse } from "../../model/parse.js";
import type { AsOf } from "../../rules/trial.js";
import type { Handle } from "../handle.js";
import { enclosing } from "./nesting.js";
import type { StepRun } from "./step-run.js";
import type { Wanted } from "./use.js";

// What a handle's own reads mean for later work: the step that they are made in relies on them, and a bare id pins
// no newer version than they gave.

/** The step that a read through this handle is part of. */
export function readingOf(handle: Handle): StepRun | undefined {
  return handle.isUntracked ? undefined : enclosing(handle).next().value;
}

export function noteVersions(
  handle: Handle,
  read: Iterable<{ readonly id?: string; readonly version?: number }>,
): void {
  if (handle.isUntracked) return;
  const versions = handle.writer.versionsReadBy(handle.actor);
  for (const { id, version } of read) if (id !== undefined && version !== undefined) versions.set(id, version);
}

export function noteGet(handle: Handle, id: string, item: Item<unknown> | undefined): void {
  if (item) noteVersions(handle, [item]);
  const reading = readingOf(handle);
  // An absence is stored under the id, so it must be one that could be stored.
  if (reading && (item || field.id.safeParse(id).success)) reading.glance(id, item);
}

export function noteListing(handle: Handle, { kind, prefix, scope }: Wanted, items: readonly Item[]): void {
  noteVersions(handle, items);
  readingOf(handle)?.glanceAll(parse(field.selector, defined({ kind, prefix, scope }), "items"));
}

/** What a write's bare ids pin. A caller who gives `seen` says itself what it has read. */
export function asOf({ writer, actor, isUntracked }: Handle, seen: number | undefined): AsOf {
  if (seen !== undefined) return { seen };
  return { seen: writer.seen, read: isUntracked ? undefined : writer.versionsReadBy(actor) };
}

/** A write is about to be made, whether or not it turns out to be a repeat. */
export function noteWriting(handle: Handle, { op, id }: { readonly op: string; readonly id?: string }): void {
  if (id === undefined) return;
  if (op === "put" && !handle.isUntracked) handle.steps.put.add(id);
  for (const run of enclosing(handle)) run.wrote(id);
}
