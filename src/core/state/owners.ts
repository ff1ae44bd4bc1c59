import { crc32 } from "node:zlib";
import type { Scope } from "../model/scope.js";
import type { ItemRecord } from "./record.js";

// What a chat or a run records is its own, and what is in a user's scope is that user's. All else is shared.
// An owner is named as a session is: `chat:ID`, `run:ID` or `user:ID`.

/** In the column of owners, for an item that must be read to tell whom it is for. */
export const UNMARKED = 255;
/** The marks up to this one are those of chats. */
const CHAT_MARKS = 127;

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
  if (accepted) return [];
  if (scope?.conversation) return ownersIn({ conversation: scope.conversation });
  const run = kind === "instruction" ? undefined : session;
  return run?.startsWith("chat:") || isRun(run) ? [run as string] : ownersIn(scope);
}

/** What the program itself recorded about a user. It is kept from other people, and not from the program's own prompts. */
export const isAboutUser = ({ session }: ItemRecord, [owner]: readonly string[]): boolean =>
  session === undefined && owner?.startsWith("user:") === true;

/** A byte that is 0 for what is shared, so that a reader passes over nearly all of others' items without reading them. */
export function markOf(owners: readonly string[]): number {
  if (owners.length === 0) return 0;
  if (owners.length > 1) return UNMARKED;
  return 1 + (crc32(owners[0]) % CHAT_MARKS) + (owners[0].startsWith("chat:") ? 0 : CHAT_MARKS);
}

/** A second byte, for an item with one owner. Among 20,000 chats, 150 share each mark, and hardly any share both. */
export const checkOf = (owner?: string): number => (owner === undefined ? 0 : crc32(owner) >>> 24);

/** By mark: 1 if only the items of other chats than a scope names can have it. Those cannot apply in that scope. */
export function otherChatsMarks({ conversation }: Scope = {}): Uint8Array | undefined {
  if (!conversation) return undefined;
  const marks = new Uint8Array(UNMARKED + 1).fill(1, 1, CHAT_MARKS + 1);
  for (const owner of ownersIn({ conversation })) marks[markOf([owner])] = 0;
  return marks;
}

export function markFor(record: ItemRecord, owners: readonly string[]): number {
  return isAboutUser(record, owners) ? UNMARKED : markOf(owners);
}
