import { randomUUID } from "node:crypto";
import { refuse } from "../../model/errors.js";
import type { EventOf, LedgerEvent, Transaction } from "../../model/events.js";
import { quote } from "../../model/wording.js";
import type { View } from "../../state/view.js";

/** Whether an event would make an effect that has happened look as if it might not have. */
function forgetsReceipt(view: View, event: EventOf<"intended" | "settled">): boolean {
  const phase = view.recordOf(event.id)?.effect?.phase;
  if (phase !== "done" && phase !== "compensated") return false;
  return event.type === "intended" || (event.phase !== phase && event.phase !== "compensated");
}

/** Refuses a transaction that builds on something lost. Replay alone would let some of those through. */
export function checkFit(view: View, { events }: Transaction): void {
  const versions = new Map<string, number>();
  const versionOf = (id: string): number =>
    versions.get(id) ?? view.recordOf(id)?.version ?? refuse("invalid", `It names ${quote(id)}, which is lost.`);
  for (const event of events) {
    if (!("id" in event)) continue;
    const { id } = event;
    if (event.type === "recorded" || event.type === "accepted") {
      versions.set(id, "version" in event ? event.version : 1);
      continue;
    }
    const version = versionOf(id);
    if ("version" in event && event.version !== undefined) {
      // A revision holds only what changed, so on another version it would make a wording that nobody wrote.
      if (event.version !== version + 1)
        refuse("invalid", `It makes version ${event.version} of ${quote(id)}, which is at version ${version}.`);
      versions.set(id, event.version);
    }
    if ((event.type === "intended" || event.type === "settled") && forgetsReceipt(view, event))
      refuse("invalid", `It takes up ${quote(id)} again, which has happened.`);
  }
  for (const event of events) {
    if (event.type === "accepted" || !("supports" in event)) continue;
    for (const { id } of event.supports?.flat() ?? []) versionOf(id);
  }
}

/** An effect whose own recording is lost. It rests on a stand-in that is out, so it is stale until someone has looked. */
function restore(id: string, { seq, actor }: Transaction, original?: EventOf<"recorded">): LedgerEvent[] {
  const { text = id, scope, authority = actor.authority } = original ?? {};
  const grounds = `salvage:${randomUUID()}`;
  const lost = `The grounds of ${quote(id)}, which a salvage left out at seq ${seq}.`;
  return [
    { type: "recorded", id: grounds, kind: "observation", text: lost, authority: "user" },
    { type: "retracted", id: grounds, authority: "user" },
    { type: "recorded", id, kind: "effect", text, scope, authority, supports: [[{ id: grounds, version: 1 }]] },
  ];
}

/**
 * What must not be lost with a transaction that is left out. What it did outside stays on record, so that it is not
 * done again, and so does what it spent. Each other item that it named is disputed.
 */
export function remainsOf(view: View, transaction: Transaction): LedgerEvent[] {
  const { seq, events } = transaction;
  const remains: LedgerEvent[] = [];
  const recordings = new Map(events.flatMap((event) => (event.type === "recorded" ? [[event.id, event]] : [])));
  const restored = new Set<string>();
  for (const event of events) {
    if (event.type === "spent") remains.push(event);
    if (event.type !== "intended" && event.type !== "settled") continue;
    const { id } = event;
    const record = view.recordOf(id);
    if (record && (record.kind !== "effect" || forgetsReceipt(view, event))) continue;
    if (!record && !restored.has(id)) remains.push(...restore(id, transaction, recordings.get(id)));
    restored.add(id);
    remains.push(event);
  }
  const reason = `A salvage left out the transaction at seq ${seq}, which named it.`;
  for (const id of new Set(events.flatMap((event) => ("id" in event ? event.id : [])))) {
    const record = view.recordOf(id);
    if (record && !record.effect) remains.push({ type: "disputed", id, authority: "user", reason });
  }
  return remains;
}
