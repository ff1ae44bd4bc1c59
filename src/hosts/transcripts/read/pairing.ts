// Hosts log results before their calls, or with no id. This leaves each after its call, under that call's id.
import { appendTo } from "../../../model/collections.js";
import type { Call, Result } from "../../../session/transcript.js";
import { miss, type Reading } from "./reading.js";

const keyOf = ({ thread, callId }: Call | Result): string => `${thread ?? ""} ${callId}`;

/** The calls of one message that are still unanswered. Results with no id come in the order of the calls. */
interface Batch {
  readonly source: string;
  readonly ids: Set<string>;
}

function withIds(readings: readonly Reading[]): Reading[] {
  const batches = new Map<string | undefined, Batch>();
  return readings.map((read) => {
    if (read.type === "miss") return read;
    const batch = batches.get(read.thread);
    if (read.type === "message") return read;
    if (read.type === "call") {
      const ids = batch?.source === read.source ? batch.ids : new Set<string>();
      const callId = read.callId === "" && ids.has("") ? `/${ids.size + 1}` : read.callId;
      batches.set(read.thread, { source: read.source, ids: ids.add(callId) });
      return { ...read, callId };
    }
    const callId = read.callId || (batch?.ids.values().next().value ?? "");
    batch?.ids.delete(callId);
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
    // It is still recorded, since later calls may take values from it.
    if (!calls.has(key) || read.callId === "") return [read, miss("a result whose call is not in the file", read)];
    appendTo(early, key, read);
    return [];
  });
}
