import type { Boot } from "../document.js";
import type { Writes } from "../live/routes.js";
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

function addressOf(path: string, query: Record<string, string> = {}): string {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  return `/api/${path}?${new URLSearchParams({ token, ...query })}`;
}

const server: Client = {
  async ask(name, input) {
    const json = JSON.stringify(input);
    const request =
      name === "preview" || name === "apply"
        ? fetch(addressOf(name), { method: "POST", headers: { "content-type": "application/json" }, body: json })
        : fetch(addressOf(name, { input: json }));
    const response = await request.catch(() => {
      throw new Error("The inspector does not answer. Is “reliance ui” still running?");
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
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
