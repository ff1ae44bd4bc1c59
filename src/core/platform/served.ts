import { AsyncLocalStorage } from "node:async_hooks";

/** The chat or run whose tool call is running. A step that the tool derives with no scope is that session's own. */
export const servedSession = new AsyncLocalStorage<string>();
