// Earlier releases took some failed calls for done, and some of a host's text for the user's. A step's id depends on
// that, and each later id on the step's. So the ledger is asked which reading it holds, one step at a time.
import { idsOf } from "../../agent/ids.js";
import type { Log, Step } from "../../agent/steps.js";

export type IsRecorded = (id: string) => boolean;

export const isAgents = (step: Step): boolean => step.type === "message" && step.speaker === "agent";

function readingsOf(step: Step): Step[] {
  if (step.type === "result") return (["done", "failed", "running"] as const).map((outcome) => ({ ...step, outcome }));
  if (step.type === "call" || isAgents(step)) return [];
  return (["user", "host", "summary", "delegator"] as const).map((speaker) => ({ ...step, speaker }));
}

/** The whole message, where a tag such as `<memory-context>` is now parted from what the user typed beside it. */
function wholesOf(tag: Step, typed: Step | undefined): Step[] {
  if (tag.type !== "message" || typed?.type !== "message" || tag.source !== typed.source) return [];
  const texts = ["\n\n", "\n", " ", ""].flatMap((gap) => [tag.text + gap + typed.text, typed.text + gap + tag.text]);
  return texts.map((text) => ({ ...typed, text }));
}

/** For each step, the id of the item that holds it under any reading, if one does. */
export function recordedIdsOf({ steps, session }: Log, isRecorded: IsRecorded): (string | undefined)[] {
  const latest = new Map<string | undefined, { id: string; key?: string }>();
  const ids: (string | undefined)[] = [];
  while (ids.length < steps.length) {
    const step = steps[ids.length];
    const before = latest.get(step.thread);
    const key = step.key === before?.key ? undefined : step.key;
    const idOf = (read: Step): string => idsOf({ session: before?.id ?? session, steps: [{ ...read, key }] })[0];
    const own = [step, ...readingsOf(step)].map(idOf).find(isRecorded);
    const whole = own
      ? undefined
      : wholesOf(step, steps[ids.length + 1])
          .map(idOf)
          .find(isRecorded);
    ids.push(...(whole ? [whole, whole] : [own]));
    latest.set(step.thread, { id: own ?? whole ?? idOf(step), key: step.key });
  }
  return ids;
}
