import type { IsEffect } from "../../agent/action.js";
import type { Call, Message, Step } from "../../agent/steps.js";
import { actionOf, type HostAction } from "../../coding/calls/action.js";
import type { PriorItem } from "../../coding/logs/prior-items.js";
import { HostNames } from "../../coding/names.js";
import type { Item } from "../../index.js";
import type { Transcript } from "./transcript.js";

/** One run of a transcript, with its steps' ids and what a ledger has of it already. */
export class LoggedRun {
  readonly transcript: Transcript;
  readonly ids: readonly string[];
  /** A coding host's session has one name, by hooks and by transcript. Any other goes by its first words. */
  session: string;
  /** By a step's own id, the item that stands for it. */
  priorItems: ReadonlyMap<string, PriorItem> = new Map();
  /** The rules on record, by the id of the message that gave each. */
  rules: ReadonlyMap<string, readonly Item[]> = new Map();
  /** Each call is parsed once. These take much room, so they are dropped when the run has been replayed. */
  readonly actions = new Map<Call, HostAction>();
  readonly #isEffect: IsEffect | undefined;

  constructor(transcript: Transcript, ids: readonly string[], isEffect?: IsEffect) {
    const { session, steps } = transcript;
    const opening = steps.findIndex((step) => step.type !== "message" || step.speaker !== "host");
    this.transcript = transcript;
    this.ids = ids;
    this.session = session === undefined ? `log:${this.ids[opening] ?? ""}` : new HostNames(session).session;
    this.#isEffect = isEffect;
  }

  priorAt(at: number): PriorItem | undefined {
    return this.priorItems.get(this.ids[at]);
  }

  /** The id of the item for a step. */
  idAt(at: number): string {
    return this.priorAt(at)?.id ?? this.ids[at];
  }

  /** What is on record as an effect stays one. */
  actionAt(at: number): HostAction {
    const step = this.transcript.steps[at] as Call;
    const action = this.actions.get(step) ?? actionOf(step, this.priorAt(at)?.isEffect ? () => true : this.#isEffect);
    this.actions.set(step, action);
    return action;
  }

  /** Whether a step is the words that come with a call. */
  isAside(step: Step, at: number): step is Message {
    const next = this.transcript.steps[at + 1];
    return step.type === "message" && step.speaker === "agent" && next?.type === "call" && next.source === step.source;
  }

  /** Words whose call is on record without them are left out. They would come after it, and after all that has followed. */
  isLeftOut(at: number): boolean {
    return this.isAside(this.transcript.steps[at], at) && !this.priorAt(at) && this.priorAt(at + 1) !== undefined;
  }
}
