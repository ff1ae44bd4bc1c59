// Ids come from the steps that were read, so a better reading of a file gives other ids. Where a ledger holds version
// 0.1's reading, that reading stands, and only what the file has gained since is read the present way.
import { idsOf } from "../../agent/ids.js";
import type { Step } from "../../agent/steps.js";
import type { LogEntry } from "../../hosts/transcripts/read/reading.js";
import type { Transcript } from "../../hosts/transcripts/transcript.js";
import { firstReading } from "./first-reading.js";
import { withMisreadings } from "./misread.js";

const indexOf = ({ source }: Step): number => Number(source.slice(source.lastIndexOf("#") + 1));

/** The agent's words are not recorded where they only announce a call, so their absence shows nothing. */
const isAgents = (step: Step): boolean => step.type === "message" && step.speaker === "agent";

/** The transcript as a ledger already knows it. */
export function asRecorded(
  read: Transcript,
  entries: Iterable<LogEntry>,
  isRecorded: (id: string) => boolean,
  delegator?: Transcript,
): Transcript {
  const now = { ...read, steps: withMisreadings(read.steps, (delegator ?? read).session, isRecorded) };
  if (now.format === "atif" || now.format === "otel") return now;
  const first = { ...now, ...firstReading(entries, now.format) };
  const idsIn = (transcript: Transcript): string[] =>
    idsOf({ ...transcript, session: (delegator ?? transcript).session });
  // Most files are new to the ledger, and their opening shows that.
  const opening = first.steps.slice(0, first.steps.findIndex((step) => !isAgents(step)) + 1);
  if (!idsIn({ ...first, steps: opening }).some(isRecorded)) return now;
  const ids = idsIn(first);
  const gap = first.steps.find((step, at) => !isAgents(step) && !isRecorded(ids[at]));
  const held = ids.flatMap((id, at) =>
    (!gap || indexOf(first.steps[at]) < indexOf(gap)) && isRecorded(id) ? [at] : [],
  );
  const present = new Set(held.length > 0 ? idsIn(now) : []);
  if (held.every((at) => present.has(ids[at]))) return now;
  const end = indexOf(first.steps[held[held.length - 1]]);
  const steps = first.steps
    .filter((step) => indexOf(step) <= end)
    .concat(now.steps.filter((step) => indexOf(step) > end));
  return { ...first, steps };
}
