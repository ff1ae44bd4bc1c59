import type { Sighting } from "../../model/probe.js";
import type { Deciding } from "./context.js";
import { meaningOf } from "./revise.js";

/** Whether a look found anything other than what is on record. */
export function isNews(
  { fingerprint, trouble }: { fingerprint?: string; trouble?: string },
  sighting: Sighting,
): boolean {
  if (sighting.outcome !== (trouble ?? "found")) return true;
  return sighting.outcome === "found" && sighting.fingerprint !== fingerprint;
}

/** Notes what a probe found. It takes no authority, and changes none. */
export function noteSighting(context: Deciding, node: number, sighting: Sighting, material = true): void {
  const { view } = context;
  const record = view.records.get(node);
  if (!isNews(record, sighting)) return;
  const event = { type: "probed", id: view.id(node), outcome: sighting.outcome } as const;
  if (sighting.outcome === "unreadable") context.emit({ ...event, reason: sighting.reason });
  else if (sighting.outcome === "gone" || sighting.fingerprint === record.fingerprint) context.emit(event);
  else {
    const { fingerprint } = sighting;
    const isFirstLook = record.fingerprint === undefined && !record.trouble;
    const meaning = material && !isFirstLook ? meaningOf(view, node, { ...record, fingerprint }) : record.meaning;
    context.emit({ ...event, fingerprint, version: record.version + 1, meaning });
  }
}

export function expire(context: Deciding): void {
  const { view, nowMs } = context;
  for (const node of view.columns.expiring.where(1)) {
    const { expiresAt, expired } = view.records.get(node);
    if (expiresAt && !expired && Date.parse(expiresAt) <= nowMs) context.emit({ type: "expired", id: view.id(node) });
  }
}
