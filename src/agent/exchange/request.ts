import type { Json } from "../../core/model/json.js";
import { ChatMessages, type UserMessage } from "../chat/messages.js";
import type { RunSession } from "../live.js";

/** One call of a tool, as the model asked for it. */
export interface RequestedCall {
  /** The provider's id for it, or "". */
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
}

/** One reply of the model's: its text parts, and the calls that it asks for. */
export interface ModelReply {
  readonly texts: readonly string[];
  readonly calls: readonly RequestedCall[];
}

/** What the model is shown for a call. */
export interface HeldResult {
  readonly id: string;
  readonly name: string;
  /** Gives its text. A request holds many results, and few are read. */
  readonly read: () => string;
  readonly isError: boolean;
}

/** One of a request's messages, in the one form that every framework's are brought to. */
export type Incoming = {
  /** A filter has kept this reply or result from the model. It still tells the request's place. */
  readonly isHidden?: boolean;
} & (
  | ({ readonly role: "user" } & Pick<UserMessage, "text" | "original">)
  | ({ readonly role: "agent" } & ModelReply)
  | ({ readonly role: "tool" } & HeldResult)
);

/** The messages of one model call. They are read only as far as they are needed, since a chat may have thousands. */
export interface ModelInput {
  /** At least the last `count` of them. */
  latest(count: number): Incoming[];
  /** Whether the model has a message in which the user typed these words. */
  says(words: string): boolean;
}

/** Each part is a piece of work. But a provider that cites its sources begins a part in the middle of a sentence. */
export function piecesIn(texts: readonly string[]): string[] {
  const pieces: string[] = [];
  for (const text of texts) {
    const goesOn = /[ ,(]$/.test(pieces.at(-1) ?? "") || (pieces.length > 0 && /^[ ,.)]/.test(text));
    pieces.push(goesOn ? pieces.pop() + text : text);
  }
  return pieces.flatMap((piece) => piece.trim() || []);
}

/** A value as a framework would send it to the model. */
export const asSent = (value: unknown): Json =>
  JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each)) ?? "null");

export const asText = (output: unknown): string =>
  typeof output === "string" ? output : JSON.stringify(asSent(output));

export function userMessagesIn(messages: readonly Incoming[]): UserMessage[] {
  const typed: UserMessage[] = [];
  let since: Pick<UserMessage, "reply" | "isReplyHidden" | "lastCall"> = {};
  for (const message of messages) {
    const { reply, isReplyHidden, lastCall } = since;
    if (message.role === "tool") since = { lastCall: message.id };
    else if (message.role === "user") {
      typed.push({ text: message.text, original: message.original, reply, isReplyHidden, lastCall });
      since = {};
    } else if (message.texts.length > 0)
      since = { reply: message.texts.join("\n\n"), isReplyHidden: message.isHidden, lastCall };
  }
  return typed;
}

/** A place is matched by this many messages. */
const ENOUGH_TYPED = 10;

/**
 * Whether the end of a request is enough to go by. It must reach back to words that the chat has had just once, and its
 * calls must differ in their ids, or they are told apart by counting from the first message.
 */
export function isPlaceShownBy(chat: RunSession, end: readonly Incoming[]): boolean {
  const [known, ids] = [new ChatMessages(chat), end.flatMap((message) => (message.role === "tool" ? message.id : []))];
  const first = userMessagesIn(end).slice(0, -ENOUGH_TYPED).slice(0, ENOUGH_TYPED);
  return new Set(ids).size === ids.length && first.some((typed) => known.saying(typed).length === 1);
}

/** The calls of the model's last reply, and the results that have come since. */
export function lastStepIn(messages: readonly Incoming[]): { calls: readonly RequestedCall[]; results: HeldResult[] } {
  const at = messages.findLastIndex(({ role }) => role === "agent");
  const reply = messages[at];
  return {
    calls: reply?.role === "agent" ? reply.calls : [],
    results: messages.slice(at + 1).filter((message) => message.role === "tool"),
  };
}
