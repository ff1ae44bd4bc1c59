import type { ErrorCode } from "../../index.js";
import type { Boot } from "../document.js";
import type { Change, Writes } from "../live/writes.js";
import { type Queries, queriesOf } from "../read/queries.js";
import { unpack } from "../report/unpack.js";

type Calls = Queries & Writes;
export type Call = keyof Calls;
export type Input<Name extends Call> = Parameters<Calls[Name]>[0];
export type Answer<Name extends Call> = Awaited<ReturnType<Calls[Name]>>;

/** The page's one way to the ledger, whether a server has it or the page's own file does. */
export interface Client {
  ask<Name extends Call>(name: Name, input: Input<Name>): Promise<Answer<Name>>;
  /** Tells of each write, and of a lost connection, until the returned function is called. */
  watch(listener: (isConnected: boolean) => void): () => void;
}

/** The server answered, and said no. */
export class Refusal extends Error {
  readonly code?: ErrorCode;

  constructor(message: string, code?: ErrorCode) {
    super(message);
    this.code = code;
  }
}

const SILENT = "The inspector does not answer. Is “reliance ui” still running?";
const UNKNOWN = "No reply came, so this may or may not have been written. History will show it, if it was.";
const ASKS_AGAIN_MS = [0, 500, 1500];

function addressOf(path: string, query: Record<string, string> = {}): string {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  return `/api/${path}?${new URLSearchParams({ token, ...query })}`;
}

async function replyTo(request: Promise<Response>): Promise<{ response: Response; body: string }> {
  const response = await request;
  return { response, body: await response.text() };
}

const server: Client = {
  async ask(name, input) {
    const json = JSON.stringify(input);
    const request =
      name === "preview" || name === "apply"
        ? fetch(addressOf("rewindTo" in input ? `rewind/${name}` : name), {
            method: "POST",
            headers: { "content-type": "application/json" },
            body: json,
          })
        : fetch(addressOf(name, { input: json }));
    const { response, body } = await replyTo(request).catch(() => {
      throw new Error(SILENT);
    });
    if (!response.ok) throw new Refusal(body, (response.headers.get("reliance-code") ?? undefined) as ErrorCode);
    return JSON.parse(body);
  },
  watch(listener) {
    let stream: EventSource | undefined;
    // A browser gives a server six connections, so tabs that nobody sees give theirs back.
    const connect = (): void => {
      stream?.close();
      if (document.hidden) return;
      stream = new EventSource(addressOf("positions"));
      stream.onmessage = () => listener(true);
      stream.onerror = () => listener(false);
    };
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      stream?.close();
      document.removeEventListener("visibilitychange", connect);
    };
  },
};

export function clientOf({ report }: Boot): Client {
  if (!report) return server;
  const queries = queriesOf(unpack(report));
  return { ask: (name, input) => queries[name as keyof Queries](input as never) as never, watch: () => () => {} };
}

/** Applies a change. If the reply is lost, it asks what became of the write, and never guesses. */
export async function applyOnce(client: Client, change: Change, key: string): Promise<Answer<"apply">> {
  try {
    return await client.ask("apply", { ...change, key });
  } catch (error) {
    if (error instanceof Refusal) throw error;
  }
  for (const waitMs of ASKS_AGAIN_MS) {
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    try {
      return await client.ask("outcome", { key });
    } catch (error) {
      // A refusal with no code is that of a server started since, which knows nothing of the write.
      if (error instanceof Refusal && error.code) throw error;
    }
  }
  throw new Error(UNKNOWN);
}
