// Hosts log results before their calls, or with no id. This leaves each after its call, under that call's id.

import type { Call, Result } from "../../../agent/steps.js";
import { addIfNew, appendTo } from "../../../core/model/collections.js";
import { miss, type Parsed } from "./parsed.js";

export const idInThread = ({ thread, callId }: Call | Result): string => `${thread ?? ""} ${callId}`;

export const unpaired = (result: Result): Parsed => miss("a result whose call is not in the file", result);

export function paired(readings: readonly Parsed[]): Parsed[] {
  const toCome = new Set(readings.flatMap((read) => (read.type === "call" && read.callId ? idInThread(read) : [])));
  const made = new Set<string>();
  const early = new Map<string, Result[]>();
  /** The calls of each thread's latest message that are unanswered. Results with no id come in the order of the calls. */
  const unanswered = new Map<string | undefined, { source: string; ids: Set<string> }>();
  let unansweredWithNoId = 0;
  return readings.flatMap((read): Parsed | Parsed[] => {
    if (read.type === "miss" || read.type === "message") return read;
    const latest = unanswered.get(read.thread);
    if (read.type === "call") {
      const ids = latest?.source === read.source ? latest.ids : new Set<string>();
      const step = read.callId === "" && ids.has("") ? { ...read, callId: `/${ids.size + 1}` } : read;
      if (step.callId === "") unansweredWithNoId++;
      unanswered.set(read.thread, { source: read.source, ids: ids.add(step.callId) });
      return addIfNew(made, idInThread(step)) ? [step, ...(early.get(idInThread(step)) ?? [])] : step;
    }
    const step = read.callId ? read : { ...read, callId: latest?.ids.values().next().value ?? "" };
    latest?.ids.delete(step.callId);
    const isAwaited = step.callId === "" ? unansweredWithNoId > 0 : made.has(idInThread(step));
    if (isAwaited && step.callId === "") unansweredWithNoId--;
    if (isAwaited) return step;
    // It is still recorded, since later calls may take values from it.
    if (!toCome.has(idInThread(step))) return [step, unpaired(step)];
    appendTo(early, idInThread(step), step);
    return [];
  });
}
