import type { Json } from "../../core/model/json.js";
import type { Typed } from "../chat/messages.js";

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
  readonly content: unknown;
  readonly isError: boolean;
}

/** One of a request's messages, in the one form that every framework's are brought to. */
export type Incoming = {
  /** A filter has kept this reply or result from the model. It still tells the request's place. */
  readonly isHidden?: boolean;
} & (
  | ({ readonly role: "user" } & Pick<Typed, "text" | "original">)
  | ({ readonly role: "agent" } & ModelReply)
  | ({ readonly role: "tool" } & HeldResult)
);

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

export function typedIn(messages: readonly Incoming[]): Typed[] {
  const typed: Typed[] = [];
  let since: Pick<Typed, "reply" | "lastCall" | "isReplyHidden"> = {};
  for (const message of messages) {
    if (message.role === "tool") since = { lastCall: message.id };
    else if (message.role === "agent") {
      const reply = message.texts.join("\n\n");
      if (reply) since = { ...since, reply, isReplyHidden: message.isHidden };
    } else {
      typed.push({ text: message.text, original: message.original, ...since });
      since = {};
    }
  }
  return typed;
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
