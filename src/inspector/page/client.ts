// The page's one way to the ledger, whether a server has it or the page's own file does.
import { signal } from "@preact/signals";
import type { ErrorCode } from "../../index.js";
import type { Boot } from "../document.js";
import type { PageWrite, Writes } from "../live/writes.js";
import { type Queries, queriesOf } from "../read/queries.js";
import { unpackReport } from "../report/unpack.js";

export type Calls = Queries & Writes;
export type Input<Name extends keyof Calls> = Parameters<Calls[Name]>[0];
export type Output<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]>>;

/** With a `code`, the ledger said no. `isSilence` means that no reply came at all. */
export type RequestError = { readonly message: string; readonly code?: ErrorCode; readonly isSilence?: true };

export const boot: Boot = JSON.parse(document.getElementById("boot")?.textContent as string);
export const isConnected = signal(true);
/** Rises whenever the ledger may have changed. */
export const pulse = signal(0);
export const refresh = () => void pulse.value++;

const report = boot.report && queriesOf(unpackReport(boot.report));
const ASKS_AGAIN_MS = [0, 500, 1500];

function addressOf(path: string, query: Record<string, string> = {}): string {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  return `/api/${path}?${new URLSearchParams({ token, ...query })}`;
}

export async function ask<Name extends keyof Calls>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  if (report) return report[name as keyof Queries](input as never) as never;
  const json = JSON.stringify(input);
  const silence = (): never => {
    throw Object.assign(new Error("The inspector does not answer. Is “reliance ui” still running?"), {
      isSilence: true,
    });
  };
  const isPosted = name === "preview" || name === "apply" || name === "complete";
  const request = isPosted
    ? fetch(addressOf(name), { method: "POST", body: json })
    : fetch(addressOf(name, { input: json }));
  const response = await request.catch(silence);
  const body = await response.text().catch(silence);
  if (!response.ok) throw Object.assign(new Error(body), { code: response.headers.get("reliance-code") });
  return JSON.parse(body);
}

export function watchLedger(): void {
  let stream: EventSource | undefined;
  // A browser gives a server six connections, so tabs that nobody sees give theirs back.
  const connect = (): void => {
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource(addressOf("positions"));
    stream.onmessage = stream.onerror = ({ type }: Event) => {
      isConnected.value = type === "message";
      if (isConnected.value) refresh();
    };
  };
  connect();
  document.addEventListener("visibilitychange", connect);
}

/** Applies a change. If the reply is lost, it asks what became of the write, and never guesses. */
export async function applyOnce(change: PageWrite, key: string): Promise<Output<"apply">> {
  try {
    return await ask("apply", { ...change, key });
  } catch (error) {
    if (!(error as RequestError).isSilence) throw error;
  }
  for (const waitMs of ASKS_AGAIN_MS) {
    await new Promise((resolve) => setTimeout(resolve, waitMs));
    try {
      return await ask("outcome", { key });
    } catch (error) {
      // A refusal with no code is that of a server started since, which knows nothing of the write.
      if ((error as RequestError).code) throw error;
    }
  }
  throw new Error("No reply came, so this may or may not have been written. History will show it, if it was.");
}
