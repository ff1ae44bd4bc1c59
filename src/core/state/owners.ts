import type { Scope } from "../model/scope.js";
import type { ItemRecord } from "./record.js";

// What a chat or a run records is its own, and what is in a user's scope is that user's. All else is shared.
// An owner is named as a session is: `chat:ID`, `run:ID` or `user:ID`.

/** In place of an owner: a brief or a slice that is for no chat, run or user. */
export const THE_PROGRAM = "";

export const isRun = (session: string | undefined): session is string => session?.startsWith("run:") === true;

/** The conversation that a session is of, if it is a chat. */
export const chatOf = (session?: string): string | undefined => /^chat:(.*)/s.exec(session ?? "")?.[1];

/** The chats and the users that a scope names. */
export function ownersIn({ conversation = [], user = [] }: Scope = {}): string[] {
  return [...conversation.map((id) => `chat:${id}`), ...user.map((id) => `user:${id}`)];
}

/** Those whose prompts an item may go into, or nobody if it is shared. `scope` may be that of an earlier version. */
export function ownersOf(record: ItemRecord, scope = record.scope): string[] {
  const { kind, session = record.formerSession, accepted } = record;
  // What came in a slice was meant for this ledger.
  if (accepted || (!scope && session === undefined)) return [];
  if (scope?.conversation) return ownersIn({ conversation: scope.conversation });
  const run = kind === "instruction" ? undefined : session;
  return run?.startsWith("chat:") || isRun(run) ? [run as string] : ownersIn(scope);
}

/** An item's owners. What the program recorded about a user outside any session is also the program's to read. */
export function readersOf(record: ItemRecord, scope = record.scope): string[] {
  const owners = ownersOf(record, scope);
  return record.session === undefined && owners[0]?.startsWith("user:") ? [...owners, THE_PROGRAM] : owners;
}
