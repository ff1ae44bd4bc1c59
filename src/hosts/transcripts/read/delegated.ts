import { fieldsOf, stringOf } from "../../../agent/loose.js";
import type { Step } from "../../../agent/steps.js";
import { groupBy } from "../../../core/model/collections.js";
import { skippedIn, type Transcript } from "../transcript.js";
import { attributedTo } from "./parsed.js";
import type { RunFile } from "./run-files.js";

function promptOf({ steps }: Transcript): string {
  const prompt = steps.find((step) => step.type === "message" && ["delegator", "user"].includes(step.speaker));
  return prompt?.type === "message" ? prompt.text : "";
}

/**
 * A run's steps as a thread of the session that delegated it, in which nobody is the user. The first is keyed by the
 * run's own session, so they have the ids that they have when the run's file is read alone.
 */
function threaded({ name, transcript: { steps, session = "" } }: RunFile, givenBy?: string): Step[] {
  return steps.map((read, at) => {
    const [step] = read.thread
      ? [read]
      : attributedTo("delegator", [{ thread: name, ...(at === 0 && { key: session }), ...read }]);
    return givenBy && step.type === "message" && step.speaker === "delegator" ? { ...step, givenBy } : step;
  });
}

/** Puts each delegated run after the call that started it, at any depth, or else at the end. */
export function withRuns(main: Transcript, runs: readonly RunFile[]): Transcript {
  if (runs.length === 0) return main;
  const waiting = groupBy(runs, ({ callId, transcript }) => callId ?? `prompt ${promptOf(transcript)}`);
  const unplaced = new Set(runs);
  const steps: Step[] = [];

  function place(start: readonly Step[]): void {
    const pending = start.toReversed();
    for (let step = pending.pop(); step; step = pending.pop()) {
      steps.push(step);
      if (step.type !== "call") continue;
      const given = fieldsOf(step.input);
      const prompt = stringOf(given.prompt ?? given.message).trim();
      const run = waiting.get(step.callId)?.shift() ?? (prompt && waiting.get(`prompt ${prompt}`)?.shift());
      if (run && unplaced.delete(run)) for (const inner of threaded(run, step.callId).reverse()) pending.push(inner);
    }
  }

  place(main.steps);
  for (const run of unplaced) {
    unplaced.delete(run);
    place(threaded(run));
  }
  return { ...main, steps, ...skippedIn([main, ...runs.map(({ transcript }) => transcript)]) };
}
