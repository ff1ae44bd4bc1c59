import { AsyncLocalStorage } from "node:async_hooks";

/** The chat or run whose tool call is running. What the tool records with no scope is that session's own. */
export const servedSession = new AsyncLocalStorage<string | undefined>();
