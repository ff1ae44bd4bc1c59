import { setTimeout as sleep } from "node:timers/promises";
import { type Message, SendMessageRequest, type Task } from "@a2a-js/sdk";
import { type Client, ServiceParameters, withA2AExtensions } from "@a2a-js/sdk/client";
import { TaskNotCancelableError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { messageOf } from "../../core/model/errors.js";
import { NotPerformed } from "../../index.js";
import { URI } from "./extension.js";

const LONGEST_PAUSE_MS = 1000;

/** The SDK's REST transport has a field for it, and its JSON-RPC transport only a message. */
function httpStatusOf(error: unknown): number {
  return Number(Object(error).statusCode ?? /^HTTP error for \w+! Status: (\d+)/.exec(messageOf(error))?.[1]);
}

/** `fetch` says that a connection failed with a TypeError that has a cause, and a proxy with one of these statuses. */
function isOutage(error: unknown): boolean {
  return (
    (error instanceof TypeError && error.cause !== undefined) || [429, 502, 503, 504].includes(httpStatusOf(error))
  );
}

function neverArrived(error: unknown): boolean {
  const status = httpStatusOf(error);
  return ["ECONNREFUSED", "ENOTFOUND"].includes(Object(error).cause?.code) || (status >= 400 && status < 500);
}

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

  async describe(): Promise<{ name: string; hasExtension: boolean }> {
    const card = await this.#patiently(() => this.#client.getAgentCard({ signal: this.#signal }));
    return { name: card.name, hasExtension: card.capabilities?.extensions?.some(({ uri }) => uri === URI) ?? false };
  }

  /** For a message that carries an offer, whose key makes a repeat harmless. Nothing, if the peer has lost its task. */
  offer(message: Message): Promise<Task | Message | undefined> {
    return this.#patiently(() => this.#send(message)).catch(message.taskId ? unlessLost : undefined);
  }

  /** For a peer that would take a repeat for a second task. */
  sendOnce(message: Message): Promise<Task | Message> {
    return this.#send(message).catch((cause: unknown) => {
      throw neverArrived(cause) ? new NotPerformed(`The task was not sent: ${messageOf(cause)}`, { cause }) : cause;
    });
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

  async #patiently<T>(call: () => Promise<T>): Promise<T> {
    const deadlineMs = Date.now() + this.#patienceMs;
    for (let delayMs = 25; ; delayMs = Math.min(2 * delayMs, LONGEST_PAUSE_MS)) {
      try {
        return await call();
      } catch (error) {
        if (!isOutage(error) || Date.now() >= deadlineMs) throw error;
        this.outages++;
        await this.pause(delayMs);
      }
    }
  }
}
