import type { Typed } from "../../../agent/conversation.js";
import { shortDigest } from "../../../agent/names.js";
import { userSpeech } from "../../../coding/logs/speech.js";
import { appendTo } from "../../../core/model/collections.js";
import type { Ledger } from "../../../index.js";
import type { Positions } from "./positions.js";

// A web handler makes its adapter afresh for each request. So what an earlier request did is read from the messages
// that come in, and from bookmarks that the ledger keeps for each call.

/** A call whose outcome is among a request's messages. */
export interface HeldCall {
  readonly name: string;
  readonly callId: string;
  readonly isError?: boolean;
}

/** One of a request's messages, in the one form that each adapter gives. */
export type Incoming =
  { readonly role: "user" | "agent"; readonly text: string } | ({ readonly role: "tool" } & HeldCall);

/** The text parts of one reply of the model's, and whether it asks for tools. */
export interface Reply {
  readonly texts: readonly string[];
  readonly hasCalls: boolean;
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

/** What the model was given for a call: the outcome at this position. */
export type Placed = { readonly position: number; readonly wasTold: boolean };

/** What the model had been shown when it asked for a call, which may run only after someone has approved it. */
export type Asked = {
  readonly run: string;
  readonly seen: number;
  /** The calls up to it, for a framework that shows no messages when it resumes. */
  readonly calls?: { readonly name: string; readonly callId: string }[];
};

/** Some providers use a call id again, so `earlier` tells its uses apart. */
export function placedName(run: string, { name, callId }: HeldCall, earlier: readonly HeldCall[]): string {
  const uses = earlier.filter((each) => each.callId === callId && each.name === name).length;
  return `placed:${shortDigest([run, name, callId, uses], 20)}`;
}

export const askedName = (parts: readonly unknown[]): string => `asked:${shortDigest(parts, 20)}`;

export const heldIn = (messages: readonly Incoming[]): HeldCall[] => messages.filter((each) => each.role === "tool");

/** What the user typed, less what a framework put in the user's role. */
export function typedIn(messages: readonly Incoming[]): Typed[] {
  return messages.flatMap((message, at) => {
    if (message.role !== "user") return [];
    const before = messages[at - 1];
    const text = userSpeech(message.text, { source: "" }).find(({ speaker }) => speaker === "user")?.text;
    return text ? { text, reply: before?.role === "agent" ? before.text : undefined } : [];
  });
}

/** By tool, where a run stands once it has gone past the calls that a request holds. */
export function positionsPast(ledger: Ledger, run: string, held: readonly HeldCall[]): Map<string, Positions> {
  const uses = new Map<string, HeldCall[]>();
  const passed = new Map<string, Placed[]>();
  for (const call of held) {
    const placed = ledger.bookmark(placedName(run, call, uses.get(call.callId) ?? [])) as Placed | undefined;
    appendTo(uses, call.callId, call);
    // An error in the place of a result, as from a timeout, did not give the model the outcome.
    if (placed && (placed.wasTold || !call.isError)) appendTo(passed, call.name, placed);
  }
  return new Map(
    [...passed].map(([tool, all]) => {
      const had = new Set(all.map(({ position }) => position));
      const given = new Set(all.flatMap(({ position, wasTold }) => (wasTold ? [] : position)));
      const last = all.reduce((most, { position }) => Math.max(most, position), 0);
      const open = Array.from({ length: last }, (_, at) => at + 1).filter((position) => !had.has(position));
      return [tool, { last, open, told: [...had].filter((position) => !given.has(position)) }];
    }),
  );
}
