import { callIn } from "../../agent/action.js";
import { isOut } from "../../agent/findings/dialogue.js";
import { stringOf } from "../../agent/loose.js";
import { numbered } from "../../agent/names.js";
import { LONGEST } from "../../agent/recorder.js";
import type { Call, Log, Message } from "../../agent/steps.js";
import { excerpt, shortInput } from "../../agent/text/excerpt.js";
import { appendTo } from "../../core/model/collections.js";
import { sameJson } from "../../core/model/json.js";
import type { Command, Item, Ledger } from "../../index.js";
import { actionOf, type ParsedCall } from "../calls/action.js";
import { IRREVERSIBLE, isIrreversible } from "../calls/irreversible.js";
import { type HostCall, HostNames, isHosted } from "../names.js";

// A coding host's prompt or call can come through its hooks and through its transcript, under two ids. Whichever comes
// first makes the item. A bookmark then ties the other id to it, and holds even after the item has been redacted.

/** The item that stands for a step of a transcript already. */
export interface Twin {
  readonly id: string;
  readonly session?: string;
  readonly isEffect: boolean;
  readonly isHooked: boolean;
  /** A correction has reached it. */
  readonly isOut: boolean;
}

const twinOf = (item: Item): Twin => ({
  id: item.id,
  session: item.session,
  isEffect: item.kind === "effect",
  isHooked: isHosted(item.id),
  isOut: isOut(item),
});

const aliasName = (id: string): string => `same:${id}`;
const alias = (id: string, itemId: string): Command => ({ op: "bookmark", name: aliasName(id), value: itemId });
const aliased = (ledger: Ledger, id: string): Item | undefined => ledger.get(stringOf(ledger.bookmark(aliasName(id))));

function isSameCall(item: Item, { name, line, input }: ParsedCall): boolean {
  const recorded = actionOf(callIn(item));
  if (line !== undefined && line === recorded.line) return true;
  return recorded.name === name && sameJson(recorded.input, shortInput(input));
}

/** The effect that a transcript has recorded for a call that a hook now reports. */
export function ingestedTwin(ledger: Ledger, names: HostNames, call: HostCall & ParsedCall): Item | undefined {
  const item = aliased(ledger, names.call(call));
  return item && isSameCall(item, call) ? item : undefined;
}

/** Finds the hooks' items for the steps of one session, in order, and gives each out once. */
class HookedItems {
  readonly #ledger: Ledger;
  readonly #names: HostNames;
  readonly #taken: Set<string>;
  /** Prompts by their first text, and edits by the start of their id. */
  readonly #prompts = new Map<string, Item[]>();
  readonly #edits = new Map<string, Item[]>();
  readonly #uses = new Map<string, number>();

  constructor(ledger: Ledger, names: HostNames, { steps }: Log, taken: Set<string>) {
    this.#ledger = ledger;
    this.#names = names;
    this.#taken = taken;
    for (const item of numbered(ledger, (number) => names.prompt(number))) {
      appendTo(this.#prompts, ledger.versions(item.id)[0].text, item);
    }
    for (const item of ledger.items({ kind: "artifact", prefix: names.edits() })) {
      appendTo(this.#edits, item.id.slice(0, item.id.lastIndexOf(":") + 1), item);
    }
    for (const step of steps) if (step.type === "call") this.#uses.set(step.callId, this.#usesOf(step) + 1);
  }

  take(step: Message | Call): Item | undefined {
    const candidates = step.type === "call" ? this.#ofCall(step) : this.#ofMessage(step);
    const item = candidates.find(({ id }) => !this.#taken.has(id));
    if (item) this.#taken.add(item.id);
    return item;
  }

  #usesOf({ callId }: Call): number {
    return this.#uses.get(callId) ?? 0;
  }

  #ofMessage({ speaker, text }: Message): Item[] {
    return speaker === "user"
      ? (this.#prompts.get(text) ?? this.#prompts.get(excerpt(text, LONGEST.formerly)) ?? [])
      : [];
  }

  #ofCall(step: Call): Item[] {
    const effectsOf = (call: HostCall): Item[] => numbered(this.#ledger, (number) => this.#names.call(call, number));
    const effects = effectsOf(step);
    const edits = step.callId ? (this.#edits.get(this.#names.edits(step.callId)) ?? []) : [];
    if (effects.length + edits.length === 0) return effectsOf({ ...step, callId: undefined });
    if (step.callId && this.#usesOf(step) === 1) return [...effects, ...edits];
    // An id that the host has used again does not say which call is meant.
    const action = actionOf(step);
    const isSameTool = (edit: Item): boolean => callIn(edit).name === step.name;
    return [...effects.filter((effect) => isSameCall(effect, action)), ...edits.filter(isSameTool)];
  }
}

/** The items that stand for a transcript's steps, by the steps' own ids, and the commands that keep those ties. */
export function twinsOf(
  ledger: Ledger,
  transcript: Log,
  ids: readonly string[],
  actionAt: (at: number) => ParsedCall,
): { twins: Map<string, Twin>; ties: Command[] } {
  const { steps, session } = transcript;
  const twins = new Map<string, Twin>();
  const note = (stepId: string, item?: Item) => item && twins.set(stepId, twinOf(item));
  for (const id of ids) note(id, ledger.get(id) ?? aliased(ledger, id));
  const ties: Command[] = [];

  if (session !== undefined) {
    const names = new HostNames(session);
    const hookSteps = steps.map((step) =>
      step.type === "call" && step.hookId ? { ...step, callId: step.hookId } : step,
    );
    const hooked = new HookedItems(
      ledger,
      names,
      { ...transcript, steps: hookSteps },
      new Set(Array.from(twins.values(), ({ id }) => id)),
    );
    const ended = new Set(
      steps.flatMap((step) => (step.type === "result" && step.outcome !== "running" ? step.callId : [])),
    );
    steps.forEach((step, at) => {
      const known = hookSteps[at];
      if (known.type === "result" || twins.has(ids[at])) return;
      const item = hooked.take(known);
      note(ids[at], item);
      if (item) ties.push(alias(ids[at], item.id));
      else if (step.type === "call" && isForHooks(step, actionAt(at), ended))
        ties.push(alias(names.call(known as Call), ids[at]));
    });
  }
  return { twins, ties };
}

/** Whether a hook may yet report this call. A project's own list is not known here, so any open effect may be on it. */
function isForHooks(step: Call, action: ParsedCall, ended: ReadonlySet<string>): boolean {
  const isNamed = step.callId.length <= LONGEST.line;
  return isNamed && action.nature === "effect" && (!ended.has(step.callId) || isIrreversible(IRREVERSIBLE, action));
}
