// A coding host's prompt or call can come through its hooks and through its transcript, under two ids. Whichever comes
// first makes the item. A bookmark then ties the other id to it, and holds even after the item has been redacted.
import * as z from "zod";
import { callIn } from "../../agent/action.js";
import { isOut } from "../../agent/findings/dialogue.js";
import { numbered } from "../../agent/names.js";
import { LONGEST } from "../../agent/recorder.js";
import type { Call, Log, Message } from "../../agent/steps.js";
import { excerpt, shortInput } from "../../agent/text/excerpt.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { groupBy } from "../../core/model/collections.js";
import { sameJson } from "../../core/model/json.js";
import type { Command, Item, Ledger } from "../../index.js";
import { type ParsedCall, parseCall } from "../calls/action.js";
import { IRREVERSIBLE, isIrreversible } from "../calls/irreversible.js";
import { type HostCall, HostNames, isHosted } from "../names.js";

/** The item that stands for a step of a transcript already. */
export interface PriorItem {
  readonly id: string;
  readonly session?: string;
  readonly isEffect: boolean;
  readonly isHooked: boolean;
  /** A correction has reached it. */
  readonly isOut: boolean;
}

/** By the id that has no item, the id that has. */
export const TIES = new BookmarkFamily("same:", () => z.string());
const tiedTo = (ledger: Ledger, id: string): Item | undefined => ledger.get(TIES.get(ledger, id) ?? "");

function isSameCall(item: Item, { name, line, input }: ParsedCall): boolean {
  const recorded = parseCall(callIn(item));
  if (line !== undefined && line === recorded.line) return true;
  return recorded.name === name && sameJson(recorded.input, shortInput(input));
}

/** The effect that a transcript has recorded for a call that a hook now reports. */
export function ingestedEffect(ledger: Ledger, names: HostNames, call: HostCall & ParsedCall): Item | undefined {
  const item = tiedTo(ledger, names.call(call));
  return item && isSameCall(item, call) ? item : undefined;
}

/** Gives, for a step of one session, the hooks' items that it may be. Calls go by the ids that the hooks were given. */
function hookedItems(ledger: Ledger, names: HostNames, steps: Log["steps"]): (step: Message | Call) => Item[] {
  const prompts = numbered(ledger, (number) => names.prompt(number));
  const byText = groupBy(prompts, ({ id }) => ledger.versions(id)[0].text);
  const edits = ledger.items({ kind: "artifact", prefix: names.edits() });
  const byStart = groupBy(edits, ({ id }) => id.slice(0, id.lastIndexOf(":") + 1));
  const byCallId = groupBy(steps, (step) => step.type === "call" && step.callId);
  const effectsOf = (call: HostCall): Item[] => numbered(ledger, (number) => names.call(call, number));
  return (step) => {
    if (step.type === "message") {
      if (step.speaker !== "user") return [];
      return byText.get(step.text) ?? byText.get(excerpt(step.text, LONGEST.formerly)) ?? [];
    }
    const found = [...effectsOf(step), ...((step.callId && byStart.get(names.edits(step.callId))) || [])];
    if (found.length === 0) return effectsOf({ ...step, callId: undefined });
    if (step.callId && byCallId.get(step.callId)?.length === 1) return found;
    // An id that the host has used again does not say which call is meant.
    const call = parseCall(step);
    return found.filter((item) => (item.kind === "effect" ? isSameCall(item, call) : callIn(item).name === step.name));
  };
}

/** The items that stand for a transcript's steps, by the steps' own ids, and the commands that keep those ties. */
export function priorItemsOf(
  ledger: Ledger,
  { steps, session }: Log,
  ids: readonly string[],
  callAt: (at: number) => ParsedCall,
) {
  const [priorItems, ties, taken] = [new Map<string, PriorItem>(), [] as Command[], new Set<string>()];
  function take(stepId: string, item: Item | undefined): void {
    if (!item) return;
    const { id, session, kind } = item;
    priorItems.set(stepId, { id, session, isEffect: kind === "effect", isHooked: isHosted(id), isOut: isOut(item) });
    taken.add(id);
  }
  for (const id of ids) take(id, ledger.get(id) ?? tiedTo(ledger, id));
  if (session === undefined) return { priorItems, ties };

  const names = new HostNames(session);
  const hookSteps = steps.map((step) =>
    step.type === "call" && step.hookId ? { ...step, callId: step.hookId } : step,
  );
  const candidatesFor = hookedItems(ledger, names, hookSteps);
  const ended = new Set(
    steps.flatMap((step) => (step.type === "result" && step.outcome !== "running" ? step.callId : [])),
  );
  // A project's own list is not known here, so any open effect may be on it.
  const mayBeReported = ({ callId }: Call, call: ParsedCall): boolean =>
    callId.length <= LONGEST.line &&
    call.nature === "effect" &&
    (!ended.has(callId) || isIrreversible(IRREVERSIBLE, call));
  for (const [at, step] of hookSteps.entries()) {
    if (step.type === "result" || priorItems.has(ids[at])) continue;
    const item = candidatesFor(step).find(({ id }) => !taken.has(id));
    take(ids[at], item);
    if (item) ties.push(TIES.set(item.id, ids[at]));
    else if (step.type === "call" && mayBeReported(steps[at] as Call, callAt(at)))
      ties.push(TIES.set(ids[at], names.call(step)));
  }
  return { priorItems, ties };
}
