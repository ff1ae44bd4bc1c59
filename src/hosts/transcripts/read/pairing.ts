// Hosts log results before their calls, or with no id. This leaves each after its call, under that call's id.

import type { Call, Result } from "../../../agent/steps.js";
import { appendTo } from "../../../core/model/collections.js";
import { miss, type Reading } from "./reading.js";

const keyOf = ({ thread, callId }: Call | Result): string => `${thread ?? ""} ${callId}`;

export const unpaired = (result: Result): Reading => miss("a result whose call is not in the file", result);

/** The calls of one message that are still unanswered. Results with no id come in the order of the calls. */
interface Batch {
  readonly source: string;
  readonly ids: Set<string>;
}

function withIds(readings: readonly Reading[]): Reading[] {
  const batches = new Map<string | undefined, Batch>();
  let unansweredWithNoId = 0;
  return readings.flatMap((read): Reading | Reading[] => {
    if (read.type === "miss" || read.type === "message") return read;
    const batch = batches.get(read.thread);
    if (read.type === "call") {
      const ids = batch?.source === read.source ? batch.ids : new Set<string>();
      const callId = read.callId === "" && ids.has("") ? `/${ids.size + 1}` : read.callId;
      if (callId === "") unansweredWithNoId++;
      batches.set(read.thread, { source: read.source, ids: ids.add(callId) });
      return { ...read, callId };
    }
    const callId = read.callId || (batch?.ids.values().next().value ?? "");
    batch?.ids.delete(callId);
    if (callId === "" && unansweredWithNoId === 0) return [read, unpaired(read)];
    if (callId === "") unansweredWithNoId--;
    return { ...read, callId };
  });
}

export function paired(given: readonly Reading[]): Reading[] {
  const readings = withIds(given);
  const calls = new Set(readings.flatMap((read) => (read.type === "call" ? [keyOf(read)] : [])));
  const made = new Set<string>();
  const early = new Map<string, Result[]>();
  return readings.flatMap((read): Reading[] => {
    if (read.type === "miss" || read.type === "message") return [read];
    const key = keyOf(read);
    if (made.has(key)) return [read];
    if (read.type === "call") {
      made.add(key);
      return [read, ...(early.get(key) ?? [])];
    }
    if (read.callId === "") return [read];
    // It is still recorded, since later calls may take values from it.
    if (!calls.has(key)) return [read, unpaired(read)];
    appendTo(early, key, read);
    return [];
  });
}
