import type { Message } from "@a2a-js/sdk";
import { copyJson, sameJson } from "../../core/model/json.js";
import { type Json, type Ledger, RelianceError, renderSlice, type Slice } from "../../index.js";
import type { Offer, TaskReply } from "./extension.js";
import { type AcceptedSlice, acceptSlice, recordAnswer, recordTask } from "./grounds.js";

/** Does one task, and returns its answer: a text, or any JSON. It is called again after a correction or a restart. */
export type Work = (task: {
  /** The ledger of this task alone, with `agent` authority. It has accepted the slice, and its steps and effects rest on the task and the rules. */
  readonly ledger: Ledger;
  /** The rendered slice, then the text of each message that came without one. */
  readonly prompt: string;
  /** The caller's latest message. */
  readonly message: Message;
  /** Aborts when a correction has come, or the task is cancelled. */
  readonly signal: AbortSignal;
}) => unknown;

/** What a task's messages ask for, taken together. */
export interface TaskRequest {
  readonly offer?: Partial<Offer>;
  readonly texts: readonly string[];
  readonly message: Message;
}

export interface TaskEnding {
  readonly state: "completed" | "canceled" | "rejected" | "failed";
  readonly answer?: Json;
  readonly reply?: TaskReply;
  readonly error?: unknown;
}

/**
 * The work on one ledger, from a request to the answer to the last correction of it.
 * A newer slice waits until the work has returned. Accepted sooner, it would pass for the grounds of whatever the work
 * goes on to write from the older prompt.
 */
export class TaskRun {
  readonly #work: Work;
  readonly #open: (isOutdated: () => boolean) => Promise<Ledger>;
  #request: TaskRequest;
  #ledger: Ledger | undefined;
  /** The revision of the slice that was accepted last. */
  #revision: string | undefined;
  #controller = new AbortController();
  #isCanceled = false;

  constructor(work: Work, open: (isOutdated: () => boolean) => Promise<Ledger>, request: TaskRequest) {
    this.#work = work;
    this.#open = open;
    this.#request = request;
  }

  correct(request: TaskRequest): void {
    const { offer, texts } = this.#request;
    const isSameOffer = sameJson(request.offer?.revision ?? request.offer, offer?.revision ?? offer);
    if (isSameOffer && sameJson(request.texts, texts)) return;
    this.#request = request;
    this.#controller.abort(new DOMException("The task was corrected.", "AbortError"));
  }

  cancel(): void {
    this.#isCanceled = true;
    this.#controller.abort(new DOMException("The task was cancelled.", "AbortError"));
  }

  /** `end` is called in the same turn as the last look for a correction, so that none can slip between the two. */
  async finish(end: (ending: TaskEnding) => void): Promise<void> {
    let ending: TaskEnding;
    do {
      this.#controller = new AbortController();
      ending = await this.#attempt(this.#request).catch((error: unknown) => ({ state: "failed", error }));
    } while (this.#controller.signal.aborted && !this.#isCanceled);
    const [ledger, revision] = [this.#ledger, this.#revision];
    try {
      // However it ended, the sender must learn what was done outside.
      const reply = ledger && revision !== undefined ? { revision, result: ledger.result() } : undefined;
      end({ ...(this.#isCanceled ? { state: "canceled" } : ending), reply });
    } catch (error) {
      end({ state: "failed", error });
    }
    await ledger?.close();
  }

  async #attempt({ offer, texts, message }: TaskRequest): Promise<TaskEnding> {
    const { signal } = this.#controller;
    let prompt = texts.join("\n\n");
    let given: AcceptedSlice | undefined;
    try {
      if (offer) {
        // Rendering checks the slice, so a damaged one makes no ledger.
        prompt = [renderSlice(offer.slice as Slice), ...texts].join("\n\n");
        given = await acceptSlice((await this.#opened()).untracked(), offer.slice as Slice);
        this.#revision = String(offer.revision);
      }
    } catch (error) {
      if (!(error instanceof RelianceError) || error.code === "storage") throw error;
      return { state: "rejected", error };
    }
    const agent = (await this.#opened()).as("agent");
    const ledger = agent.untracked();
    const grounds = await recordTask(ledger, [(offer?.slice as Slice | undefined)?.task ?? "", ...texts], given);
    signal.throwIfAborted();
    const returned = await this.#work({ ledger: agent.relyingOn(grounds), prompt, message, signal });
    signal.throwIfAborted();
    const answer = returned === undefined ? undefined : copyJson(returned, "the answer");
    await recordAnswer(ledger, answer, given);
    return { state: "completed", answer };
  }

  async #opened(): Promise<Ledger> {
    this.#ledger ??= await this.#open(() => this.#controller.signal.aborted);
    return this.#ledger;
  }
}
