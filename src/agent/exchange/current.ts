import { AsyncLocalStorage } from "node:async_hooks";
import type { ScopeInput } from "../../core/model/scope.js";
import { type Attempt, type Ledger, RelianceError } from "../../index.js";
import type { CheckedOptions } from "./options.js";

/** What to hand to another agent. */
export interface Delegation {
  readonly task: string;
  /** The ids that the task is about. The default is suggested from the task's words. */
  readonly for?: readonly string[];
  /** The default is the adapter's. */
  readonly scope?: ScopeInput;
  /** Its share of each budget. */
  readonly budget?: Readonly<Record<string, number>>;
}

/** Frameworks fix the arguments of a tool, so this is how more reaches it. */
export const current = new AsyncLocalStorage<{
  readonly attempt?: Attempt;
  /** The handoffs that the tool has made so far, and whose work it is doing. */
  readonly handoffs: readonly { readonly id: string }[];
  readonly owner: Pick<CheckedOptions, "conversation" | "user" | "scope">;
  delegate(delegation: Delegation): Promise<string>;
}>();

/** Inside a tool that runs as an effect: its `key`, `fence` and `signal`. Give the key to the other side. */
export function attempt(): Attempt {
  const found = current.getStore()?.attempt;
  if (found) return found;
  throw new RelianceError("invalid", "attempt() works only inside a tool that the adapter's `effects` names.");
}

/** Inside a tool that starts another agent: records a handoff, and returns that agent's prompt, with the slice. */
export async function delegate(delegation: Delegation): Promise<string> {
  const found = current.getStore();
  if (found) return found.delegate(delegation);
  throw new RelianceError("invalid", "delegate() works only inside a tool that an adapter runs.");
}

/**
 * An agent that a tool starts after `delegate` works for the same chat and user, unless it names its own or has another
 * ledger. So a correction in the chat reaches what it did, and forgetting the user takes that too.
 */
export function asDelegate(options: CheckedOptions, ledger: Ledger): CheckedOptions {
  const { handoffs = [], owner } = current.getStore() ?? {};
  if (!owner || options.conversation !== undefined || !handoffs.some(({ id }) => ledger.get(id))) return options;
  const { conversation, user, scope } = owner;
  return {
    ...options,
    conversation,
    user: options.user ?? user,
    scope: scope ? { ...scope, ...options.scope } : options.scope,
  };
}
