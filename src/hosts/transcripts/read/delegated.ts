import { appendTo } from "../../../model/collections.js";
import { fieldsOf, stringOf } from "../../../session/loose.js";
import type { Step, Transcript } from "../../../session/transcript.js";
import { totalled } from "./parse.js";

/** A run that Claude Code keeps in a file of its own. */
export interface DelegatedRun {
  readonly transcript: Transcript;
  /** The call that started it, where the host noted that. */
  readonly callId?: string;
}

function promptOf({ steps }: Transcript): string {
  const prompt = steps.find((step) => step.type === "message" && step.speaker === "delegator");
  return prompt?.type === "message" ? prompt.text : "";
}

/** Puts each delegated run after the call that started it, at any depth, or else at the end. */
export function withRuns(main: Transcript, runs: readonly DelegatedRun[]): Transcript {
  const waiting = new Map<string, Transcript[]>();
  for (const { transcript, callId } of runs) appendTo(waiting, callId ?? `prompt ${promptOf(transcript)}`, transcript);
  const unplaced = new Set(runs.map(({ transcript }) => transcript));
  const steps: Step[] = [];

  function place(start: Transcript): void {
    const pending = start.steps.toReversed();
    for (let step = pending.pop(); step; step = pending.pop()) {
      steps.push(step);
      if (step.type !== "call") continue;
      const prompt = stringOf(fieldsOf(step.input).prompt).trim();
      const run = waiting.get(step.callId)?.shift() ?? (prompt && waiting.get(`prompt ${prompt}`)?.shift());
      if (run && unplaced.delete(run)) for (const inner of run.steps.toReversed()) pending.push(inner);
    }
  }

  place(main);
  for (const run of unplaced) {
    unplaced.delete(run);
    place(run);
  }
  const all = [main, ...runs.map(({ transcript }) => transcript)];
  const total = (count: keyof Transcript["skipped"]): number =>
    all.reduce((sum, { skipped }) => sum + skipped[count], 0);
  const skipped = { unreadable: total("unreadable"), unknown: total("unknown") };
  return { ...main, steps, skipped, ...totalled(all.flatMap(({ unread = [] }) => unread)) };
}
