// Ids come from the steps that were read, so a better reading of a file gives other ids. Where a ledger holds an earlier
// reading, that reading stands: each step is tied to the item for it, once, and is found by its tie from then on.
import * as z from "zod";
import { idsOf } from "../../agent/ids.js";
import type { Step } from "../../agent/steps.js";
import { TIES } from "../../coding/logs/prior-items.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { groupBy } from "../../core/model/collections.js";
import { splitFile } from "../../hosts/transcripts/read/entries.js";
import { originals } from "../../hosts/transcripts/read/parse.js";
import type { Transcript } from "../../hosts/transcripts/transcript.js";
import type { Command, Ledger } from "../../index.js";
import { firstReading } from "./first-reading.js";
import { type IsRecorded, isAgents, recordedIdsOf } from "./recorded-ids.js";

/** By the first step of a file that no earlier release had recorded. A file that has such a step is done with. */
const PASSED = new BookmarkFamily("ingest:passed:", () => z.literal(true));

const fileNameOf = ({ source }: Step): string => source.slice(0, source.lastIndexOf("#"));
const lineOf = ({ source }: Step): number => Number(source.slice(source.lastIndexOf("#") + 1));
const labelOf = (step: Step): string => `${step.type} ${step.type === "message" ? step.text : step.callId}`;

/** For each step of one file, the item that an earlier release made for it, if any. `first` is format 1's reading. */
function earlierIdsOf(now: Transcript, first: Transcript, isRecorded: IsRecorded): (string | undefined)[] {
  const [present, ids] = [recordedIdsOf(now, isRecorded), recordedIdsOf(first, isRecorded)];
  // The agent's words were not recorded where they only announce a call, so their absence shows nothing.
  const gap = first.steps.find((step, at) => !ids[at] && !isAgents(step));
  const held = first.steps.flatMap((step, at) =>
    ids[at] && (!gap || lineOf(step) < lineOf(gap)) ? { step, id: ids[at] } : [],
  );
  const found = new Set(present);
  if (held.every(({ id }) => found.has(id))) return present;

  // Format 2 kept format 1's reading up to here, and went on from it.
  const end = lineOf(held[held.length - 1].step);
  const [kept, later] = [
    first.steps.filter((step) => lineOf(step) <= end),
    now.steps.filter((step) => lineOf(step) > end),
  ];
  const laterIds = recordedIdsOf({ ...first, steps: [...kept, ...later] }, isRecorded).slice(kept.length);
  const byLabel = new Map<string, string>();
  // A step that was not read at all goes with the nearest one that was. That is never a call, or it might be settled.
  let nearest = held.find(({ step }) => step.type !== "call")?.id;
  let [nextHeld, nextLater] = [0, 0];
  return now.steps.map((step) => {
    if (lineOf(step) > end) return laterIds[nextLater++];
    for (; held[nextHeld] && lineOf(held[nextHeld].step) <= lineOf(step); nextHeld++) {
      const { step: read, id } = held[nextHeld];
      byLabel.set(labelOf(read), id);
      if (read.type !== "call") nearest = id;
    }
    return byLabel.get(labelOf(step)) ?? nearest;
  });
}

/** Ties the steps of a transcript to what earlier releases ingested of its files. */
export async function tieToEarlier(ledger: Ledger, transcript: Transcript): Promise<void> {
  const ids = idsOf(transcript);
  const isRecorded = (id: string): boolean => ledger.get(id) !== undefined;
  const isKnown = ({ id }: { id: string }): boolean => isRecorded(id) || TIES.get(ledger, id) !== undefined;
  const all = transcript.steps.map((step, at) => ({ step, id: ids[at] }));
  const commands: Command[] = [];
  for (const [name, own] of groupBy(all, ({ step }) => fileNameOf(step))) {
    const isOpen = own.some((each) => !isKnown(each) && !isAgents(each.step));
    if (!isOpen || own.some(({ id }) => PASSED.get(ledger, id))) continue;
    const now = { ...transcript, steps: own.map(({ step }) => step) };
    const saved = originals.get(transcript)?.get(name);
    const earlier = earlierIdsOf(now, firstReading(saved ? splitFile(saved, name).entries : [], now), isRecorded);
    for (const [at, each] of own.entries()) {
      if (earlier[at] && !isKnown(each)) commands.push(TIES.set(earlier[at], each.id));
    }
    const firstNew = own.find(({ step }, at) => !earlier[at] && !isAgents(step));
    if (firstNew) commands.push(PASSED.set(true, firstNew.id));
  }
  await ledger.apply(commands);
}
