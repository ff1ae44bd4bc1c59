// The user's messages as a ledger holds them, numbered from 1 in the order in which they were first seen.
import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { getOrMake } from "../../core/model/collections.js";
import { digest } from "../../core/model/json.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import type { Command, Item } from "../../index.js";
import type { RunSession } from "../live.js";
import { fieldsOf } from "../loose.js";
import { replyBefore, shortDigest } from "../names.js";
import { LONGEST } from "../recorder.js";
import { excerpt } from "../text/excerpt.js";

/** A message of the user's in a request, and what the request shows since their message before. */
export interface UserMessage {
  /** As the model is shown it. */
  readonly text: string;
  /** As it was before the framework masked it, if it did. */
  readonly original?: string;
  /** What the agent said last. */
  readonly reply?: string;
  /** The model is not shown that reply as it is. */
  readonly isReplyHidden?: boolean;
  /** The id of the last call that has a result. */
  readonly lastCall?: string;
}

/** By some words: each time that they were said, as the message's number and the digest of its `run`. */
const SAYINGS = new BookmarkFamily("said:", () => z.array(z.tuple([z.number(), z.string()])));
/** By message: its turn has ended with no words. */
const ENDED = new BookmarkFamily("ended:", () => z.literal(true));

const MOST_SAYINGS = 16;

const asTyped = ({ text, original }: UserMessage): string => original ?? text;
const unspaced = (text: string): string => text.replace(/\s+/g, "");
const replyDigest = (reply: string): string => shortDigest(excerpt(reply, 2000), 12);

const outlineOf = (request: readonly UserMessage[]): string =>
  shortDigest([request.length, request.slice(-3).map((typed) => [asTyped(typed), typed.reply ?? ""])], 8);

export const isFinal = ({ data, redacted }: Item): boolean => redacted === true || fieldsOf(data).final === true;
export const numberOf = (promptId: string): number => Number(/\d+$/.exec(promptId));
export const showsAnswer = ({ reply, lastCall }: UserMessage): boolean => reply !== undefined || lastCall !== undefined;

/** Whether a reply that a request shows has the recorded one in it. */
export const isShownIn = (shown: string | undefined, { text }: Item): boolean =>
  shown !== undefined && unspaced(maskCredentials(shown)).includes(unspaced(maskCredentials(text)));

/** It reads each item once, so it is good only until the next write. */
export class ChatMessages {
  readonly count: number;
  readonly #session: RunSession;
  readonly #items = new Map<number, Item>();
  readonly #keys = new Map<string, string>();

  constructor(session: RunSession) {
    this.#session = session;
    this.count = session.promptCount;
  }

  at(number: number): Item {
    const { ledger, names } = this.#session;
    return getOrMake(this.#items, number, () => ledger.get(names.prompt(number)) as Item);
  }

  /** Whether an edit has taken it out of the chat. One that a person retracted is still in the client's history. */
  isReplaced(number: number): boolean {
    const source = this.at(number).retraction?.source;
    return source !== undefined && source === this.#session.names.prompt(numberOf(source));
  }

  /** The neighbour that is still in the chat, or 0. */
  beside(number: number, step: 1 | -1): number {
    for (let next = number + step; next >= 1 && next <= this.count; next += step)
      if (!this.isReplaced(next)) return next;
    return 0;
  }

  get last(): number {
    return this.beside(this.count + 1, -1);
  }

  /** Whether its request had nothing before it. */
  cameAlone(number: number): boolean {
    return number === 1 || fieldsOf(this.at(number).data).alone === true;
  }

  /** Whether it was the last of a request like this one, which may have shown another past than the chat has. */
  cameWith(number: number, request: readonly UserMessage[]): boolean {
    return fieldsOf(this.at(number).data).request === outlineOf(request);
  }

  /** Whether the turn that it began has come to its end. */
  hasEnded(number: number): boolean {
    return this.repliesTo(number).some(isFinal) || ENDED.get(this.#session.ledger, this.#endKey(number)) === true;
  }

  ending(number: number): Command[] {
    return this.hasEnded(number) ? [] : [ENDED.set(true, this.#endKey(number))];
  }

  repliesTo(number: number): readonly Item[] {
    const { id } = this.at(number);
    return this.#session.find({ prefix: `${id}:reply-`, after: id });
  }

  /** Whether a reply that a request shows has one of those to this message in it. */
  wasAnswered(number: number, shown: string | undefined): boolean {
    return this.repliesTo(number).some((reply) => isShownIn(shown, reply));
  }

  /** The latest messages that may have these words. */
  saying(typed: UserMessage): number[] {
    return this.#sayings(typed).map(([number]) => number);
  }

  hasWords(number: number, typed: UserMessage): boolean {
    const { id, text, data, version, redacted } = this.at(number);
    if (redacted) return this.saying(typed).includes(number);
    const { words } = fieldsOf(data);
    if (words !== undefined) return words === digest(asTyped(typed));
    const stored = version === 1 ? text : this.#session.ledger.versions(id)[0].text;
    // Before format 3, less of a long message was kept.
    return [Infinity, LONGEST.said, LONGEST.formerly].some((length) => stored === excerpt(asTyped(typed), length));
  }

  /** Whether both came after the same answer. It is `undefined` where only one of them shows any. */
  followsSame(number: number, { reply, lastCall }: UserMessage): boolean | undefined {
    const { id, data, redacted } = this.at(number);
    const earlier = this.#session.ledger.get(replyBefore(id))?.text;
    const { answers = earlier && replyDigest(earlier), lastCall: call } = fieldsOf(data);
    if (reply && answers && answers !== replyDigest(reply)) return false;
    if (lastCall && call && call !== shortDigest(lastCall)) return false;
    return redacted || Boolean(reply) === Boolean(answers) || undefined;
  }

  isOfRun(number: number, typed: UserMessage, run: string): boolean {
    const isIts = ([each, mark]: [number, string]): boolean => each === number && mark === shortDigest(run);
    return this.at(number).provenance.source === run || this.#sayings(typed).some(isIts);
  }

  /** The commands that record new messages after the last, with the replies between them that came from elsewhere. */
  recording(request: readonly UserMessage[], known: number, run?: string): Command[] {
    const [fresh, isAlone] = [request.slice(known), request.length === 1 && !request[0].reply];
    const session = this.#session;
    const { ledger, names, scope } = session;
    const sayings = new Map<string, [number, string][]>();
    const records = fresh.flatMap((typed, at): Command[] => {
      const { text, reply, lastCall } = typed;
      const [number, key] = [this.count + at + 1, this.#sayingsKey(typed)];
      const id = names.prompt(number);
      const earlier = (sayings.get(key) ?? this.#sayings(typed)).slice(1 - MOST_SAYINGS);
      sayings.set(key, [...earlier, [number, run ? shortDigest(run) : ""]]);
      // Only the latest message can be words that the user has typed anew.
      const isForgotten = at < fresh.length - 1 && this.saying(typed).some((each) => this.at(each).redacted);
      const item = session.recorder().message(id, { speaker: "user", text: isForgotten ? "" : text, source: run });
      const data = {
        ...item.data,
        ...(item.text !== asTyped(typed) && !isForgotten && { words: digest(asTyped(typed)) }),
        ...(reply && { answers: replyDigest(reply) }),
        ...(lastCall && { lastCall: shortDigest(lastCall) }),
        ...(request.length > 1 && at === fresh.length - 1 && { request: outlineOf(request) }),
        ...(isAlone && number > 1 && { alone: true }),
      };
      const isNews = reply && !isForgotten && !typed.isReplyHidden && (at > 0 || !this.#isRecorded(reply));
      const said = isNews ? [{ ...session.replying(replyBefore(id), reply), ifSeq: ledger.seq }] : [];
      return [...said, { ...item, data, scope, ifSeq: ledger.seq }];
    });
    return [...records, ...Array.from(sayings, ([key, value]) => SAYINGS.set(value, key))];
  }

  #isRecorded(reply: string): boolean {
    const latest = this.count > 0 ? this.#session.find({ kind: "artifact", newestFirst: true, limit: 8 }) : [];
    const isLatest = ({ provenance }: Item): boolean => provenance.seq >= this.at(this.count).provenance.seq;
    return latest.some((item) => (item.redacted ? isLatest(item) : isShownIn(reply, item)));
  }

  #endKey(number: number): string {
    return shortDigest(this.at(number).id, 20);
  }

  /** This outlasts a redaction, which is why the message does not come back. So it keeps only 24 bits of the words. */
  #sayingsKey(typed: UserMessage): string {
    const [{ name }, words] = [this.#session, asTyped(typed)];
    return getOrMake(this.#keys, words, () => `${shortDigest(name, 16)}:${shortDigest([name, words], 6)}`);
  }

  #sayings(typed: UserMessage): [number, string][] {
    return SAYINGS.get(this.#session.ledger, this.#sayingsKey(typed)) ?? [];
  }
}
