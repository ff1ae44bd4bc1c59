import { setTimeout as sleep } from "node:timers/promises";
import { type AgentCard, type Message, SendMessageRequest, type Task } from "@a2a-js/sdk";
import { type Client, ServiceParameters, withA2AExtensions } from "@a2a-js/sdk/client";
import { TaskNotCancelableError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { messageOf } from "../../core/model/errors.js";
import { NotPerformed } from "../../index.js";
import { askedWaitMs, isOutage, observed, wasNotTaken } from "./faults.js";

const LONGEST_PAUSE_MS = 1000;
const CARD_TIMEOUT_MS = 5000;

function unlessLost(error: unknown): undefined {
  if (!(error instanceof TaskNotFoundError)) throw error;
}

/** The calls that a sender makes. Those that are safe to repeat wait out an outage. */
export class Peer {
  /** How many calls have failed. After one, the peer may have restarted. */
  outages = 0;
  readonly #client: Client;
  readonly #patienceMs: number;
  readonly #signal: AbortSignal | undefined;

  constructor(client: Client, patienceMs: number, signal?: AbortSignal) {
    this.#client = client;
    this.#patienceMs = patienceMs;
    this.#signal = signal;
  }

  /** Whether the caller has ended the wait. */
  get isAborted(): boolean {
    return this.#signal?.aborted === true;
  }

  /** The extended card if it can be had, and else the public one, which the client keeps to itself. */
  async card(): Promise<{ card: AgentCard; isPartial: boolean }> {
    const signal = AbortSignal.any([AbortSignal.timeout(CARD_TIMEOUT_MS), ...(this.#signal ? [this.#signal] : [])]);
    try {
      return { card: await this.#client.getAgentCard({ signal }), isPartial: false };
    } catch (error) {
      const card: AgentCard | undefined = Object(this.#client).agentCard;
      if (!card || this.isAborted) throw error;
      return { card, isPartial: true };
    }
  }

  /** For a message that carries an offer, whose key makes a repeat harmless. Nothing, if the peer has lost its task. */
  offer(message: Message): Promise<Task | Message | undefined> {
    return this.#patiently(() => this.#send(message)).catch(message.taskId ? unlessLost : undefined);
  }

  /** For a peer that would take a repeat for a second task. */
  sendOnce(message: Message): Promise<Task | Message> {
    return observed(() => this.#send(message)).catch((cause: unknown) => {
      throw wasNotTaken(cause) ? new NotPerformed(`The task was not sent: ${messageOf(cause)}`, { cause }) : cause;
    });
  }

  /** Repeats an attempt at `sendOnce` that the peer turned away with a time to come back. */
  untilTaken<T>(attempt: () => Promise<T>): Promise<T> {
    return this.#repeat(attempt, (error) => (error instanceof NotPerformed ? askedWaitMs(error.cause) : undefined));
  }

  /** Nothing, if the peer has lost it. */
  task(id: string): Promise<Task | undefined> {
    const get = (): Promise<Task> =>
      this.#client.getTask({ id, tenant: "", historyLength: 0 }, { signal: this.#signal });
    return this.#patiently(get).catch(unlessLost);
  }

  /** A task that cannot be cancelled has ended, or will. */
  async cancel(id: string): Promise<void> {
    const request = { id, tenant: "", metadata: undefined };
    await this.#patiently(() => this.#client.cancelTask(request, { signal: this.#signal })).catch((error: unknown) => {
      if (!(error instanceof TaskNotCancelableError)) unlessLost(error);
    });
  }

  pause(delayMs: number): Promise<void> {
    return sleep(delayMs, undefined, { signal: this.#signal });
  }

  #send(message: Message): Promise<Task | Message> {
    const request = SendMessageRequest.fromJSON({ configuration: { returnImmediately: true, historyLength: 0 } });
    const asked = message.extensions.length > 0 ? [withA2AExtensions(...message.extensions)] : [];
    const options = { signal: this.#signal, serviceParameters: ServiceParameters.create(...asked) };
    return this.#client.sendMessage({ ...request, message }, options);
  }

  #patiently<T>(call: () => Promise<T>): Promise<T> {
    return this.#repeat(
      () => observed(call),
      (error) => (isOutage(error) ? (askedWaitMs(error) ?? 0) : undefined),
    );
  }

  /** `leastWaitMs` gives nothing for an error that is final. */
  async #repeat<T>(call: () => Promise<T>, leastWaitMs: (error: unknown) => number | undefined): Promise<T> {
    const deadlineMs = Date.now() + this.#patienceMs;
    for (let delayMs = 25; ; delayMs = Math.min(2 * delayMs, LONGEST_PAUSE_MS)) {
      try {
        return await call();
      } catch (error) {
        const waitMs = leastWaitMs(error);
        if (waitMs === undefined || Date.now() + waitMs >= deadlineMs) throw error;
        this.outages++;
        await this.pause(Math.max(waitMs, delayMs));
      }
    }
  }
}
