// Before format 3 no item named its session. Only the form of its id, or its data, told that it had one.
import type { EventOf, LedgerEvent, Transaction } from "../core/model/events.js";
import { defined } from "../core/model/json.js";

/** The run in `RUN/TOOL/2`, or in `RUN/TOOL/result-` and a digest. */
function runOf({ id, kind, text, source }: EventOf<"recorded">): string | undefined {
  const [, run, tool, last] = /^(.+)\/([^/]+)\/(\d+|(?:result|handoff)-[0-9a-f]{12})$/s.exec(id) ?? [];
  if (run === undefined || source?.startsWith("delegate:")) return undefined;
  const isCall = kind === "effect" && text.startsWith(tool) && /^ [{["]/.test(text.slice(tool.length));
  return isCall || last.startsWith(kind === "observation" ? "result" : kind) ? run : undefined;
}

function formerSessionOf(event: EventOf<"recorded">): string | undefined {
  const [run, { tool, speaker }] = [runOf(event), Object(event.data)];
  if (run !== undefined) return `run:${run}`;
  return (event.kind === "decision" || event.kind === "artifact") && (tool ?? speaker) ? "unnamed" : undefined;
}

/** A transaction's events as the present format has them. History itself keeps them as they were written. */
export function upcast({ format, events }: Transaction): readonly LedgerEvent[] {
  if (format >= 3) return events;
  let finishedStep: string | undefined;
  return events.map((event) => {
    if (event.type === "finished") finishedStep = event.error === undefined ? event.name : undefined;
    if (event.type !== "recorded" && event.type !== "revised") return event;
    const marks = defined({
      derived: event.id === finishedStep || undefined,
      // A shell script may have made the put, and that script's next one must not pass for a person's correction.
      typed: event.put,
      formerSession: event.type === "recorded" ? formerSessionOf(event) : undefined,
    } as const);
    return { ...event, ...marks };
  });
}
