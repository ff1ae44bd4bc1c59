// A message is known by its place: its words, and the user's messages before it. A request may hold the whole chat, its
// end, or only the latest message, and the same words may be said many times.
import { refuse } from "../../core/model/errors.js";
import { type ChatMessages, isShownIn, showsAnswer, type UserMessage } from "./messages.js";

/** One way to read a request: its message `at` is the chat's `number`, and all that follows is new. */
interface Match {
  readonly at: number;
  readonly number: number;
  /** The request's messages before it are the chat's too. */
  readonly isWhole: boolean;
  /** How many agree, from it backwards. */
  readonly length: number;
}

export interface RequestPlace {
  /** How many of the request's messages are not new. */
  readonly known: number;
  /** The number of the last of those, or 0. */
  readonly number: number;
  /** The new ones take the place of all that came after it. */
  readonly isEdit: boolean;
}

export interface RequestHints {
  /** The caller's name for the last message's work. */
  readonly run?: string;
  /** The request shows the agent at work on its last message, so that one has been seen before. */
  readonly isUnderway: boolean;
  /** The framework stores the history. So no request is an old one again, and one may lack a turn that is not over. */
  readonly isStored?: boolean;
}

/** How many messages are compared, unless more than one reading is left. */
const NEAR = 8;

function refuseRepeat(): never {
  return refuse(
    "conflict",
    "This request cannot be told from a retry of an earlier one. Give each of the user's messages a `run`, such as its id.",
  );
}

class RequestMatcher {
  readonly #chat: ChatMessages;
  readonly #request: readonly UserMessage[];
  readonly #end: number;
  readonly #hints: RequestHints;

  constructor(chat: ChatMessages, request: readonly UserMessage[], hints: RequestHints) {
    this.#chat = chat;
    this.#request = request;
    this.#end = request.length - 1;
    this.#hints = hints;
  }

  place(): RequestPlace {
    const [chat, request] = [this.#chat, this.#request];
    const chosen = this.#choose(this.#matches());
    const match =
      (chosen?.at ?? -1) < this.#end - 1 && this.#isLastInOtherWords()
        ? { at: this.#end - 1, number: chat.last }
        : chosen;
    if (!match) return { known: 0, number: 0, isEdit: false };
    let { at, number } = match;
    for (; at + 1 < this.#end && showsAnswer(request[at + 2]); at++) {
      const [next, said] = [chat.beside(number, 1), chat.saying(request[at + 1])];
      // Turns that ran side by side may be stored in another order than they were heard.
      const isReordered = this.#hints.isStored && said.some((each) => !chat.isReplaced(each));
      if (next > 0 && chat.at(next).redacted) number = next;
      else if (!isReordered) break;
    }
    return { known: at + 1, number, isEdit: at + 1 < request.length && this.#isEditAfter(at, number) };
  }

  #isSame(number: number, at: number): boolean {
    const [chat, typed] = [this.#chat, this.#request[at]];
    if (number === 0 || !typed || !chat.hasWords(number, typed)) return false;
    // A client may prune or rewrite old replies, so they count only where the words alone do not tell.
    return chat.followsSame(number, typed) !== false || (at < this.#end && chat.saying(typed).length < 2);
  }

  #matches(): Match[] {
    const chat = this.#chat;
    const latest = [chat.last];
    while (latest.length < NEAR && latest[0] > 0) latest.unshift(chat.beside(latest[0], -1));
    const ends = new Map<string, [at: number, number: number]>();
    for (let from = this.#end; from >= 0 && (ends.size === 0 || from > this.#end - NEAR); from--) {
      for (let number of new Set([...chat.saying(this.#request[from]), ...latest, Math.min(from + 1, chat.count)])) {
        if (number === 0 || chat.isReplaced(number) || !this.#isSame(number, from)) continue;
        let at = from;
        while (this.#isSame(chat.beside(number, 1), at + 1)) [at, number] = [at + 1, chat.beside(number, 1)];
        ends.set(`${at} ${number}`, [at, number]);
      }
    }
    const near = Array.from(ends.values(), ([at, number]) => this.#measure(at, number, NEAR));
    const rivals = near.filter((match) => match.isWhole && this.#isAtEnd(match));
    return near.map((match) =>
      rivals.length > 1 && rivals.includes(match) ? this.#measure(match.at, match.number, match.at + 1) : match,
    );
  }

  #measure(at: number, number: number, most: number): Match {
    let length = 1;
    for (let before = number; length < most; length++) {
      before = this.#chat.beside(before, -1);
      if (!this.#isSame(before, at - length)) break;
    }
    const isAsBefore = at === this.#end && this.#chat.cameWith(number, this.#request);
    return { at, number, length, isWhole: length === most || length === at + 1 || isAsBefore };
  }

  /** A retry, or the chat going on. */
  #isAtEnd({ at, number }: Match): boolean {
    return at === this.#end || number === this.#chat.last;
  }

  #choose(all: readonly Match[]): Match | undefined {
    const [chat, end, { run, isUnderway }] = [this.#chat, this.#end, this.#hints];
    const matches = all.toSorted((a, b) => b.at - a.at || b.length - a.length || b.number - a.number);
    const retries = matches.filter(({ at, isWhole }) => isWhole && at === end);
    const edit = matches.find(
      ({ at, number, isWhole }) =>
        isWhole &&
        at === end - 1 &&
        number !== chat.last &&
        chat.followsSame(chat.beside(number, 1), this.#request[end]),
    );
    // A message that has had an answer was nearly always seen then, so such a reading gives way to any other.
    const isFarFetched = ({ at }: Match): boolean =>
      this.#request.slice(at + 2).some(showsAnswer) && (retries.length > 0 || edit !== undefined);
    const onward = matches.find(
      (match) => match.isWhole && match.at < end && match.number === chat.last && !isFarFetched(match),
    );
    if (retries.length === 0) {
      if (onward) return edit && !this.#followsLast(onward.at + 1) ? edit : onward;
      // Part of the history is missing or was rewritten. One message that agrees is enough only if it is the chat's last.
      return matches.find(
        ({ at, number, length, isWhole }) => isWhole || length > 1 || (number === chat.last && !(edit && at === end)),
      );
    }
    if (isUnderway || (end > 0 && !onward)) return retries[0];
    if (run !== undefined) return retries.find(({ number }) => chat.isOfRun(number, this.#request[end], run)) ?? onward;
    if (end === 0 && !showsAnswer(this.#request[0])) return this.#chooseAlone(retries[0]);
    return this.#isSurelyRetry(retries[0]) ? retries[0] : this.#inDoubt(onward);
  }

  /** The same words would be new only after the last message's answer. That may not have come, or be another. */
  #isSurelyRetry({ at, number }: Match): boolean {
    const [chat, { reply }] = [this.#chat, this.#request[at]];
    if (number !== chat.last) return false;
    if (!showsAnswer(this.#request[at]) || !chat.hasEnded(number)) return true;
    const before = chat.beside(number, -1);
    return !this.#followsLast(at) && before > 0 && chat.repliesTo(before).some((each) => isShownIn(reply, each));
  }

  /** Whether a message may come after the answer that the chat's last one got. */
  #followsLast(at: number): boolean {
    const [chat, { reply, lastCall }] = [this.#chat, this.#request[at]];
    return reply ? chat.repliesTo(chat.last).some((each) => isShownIn(reply, each)) : lastCall !== undefined;
  }

  /** A lone message is the whole chat, unless this client is known to send only the latest. */
  #chooseAlone(retry: Match): Match | undefined {
    const chat = this.#chat;
    const [last, before] = [chat.last, chat.beside(chat.last, -1)];
    if (before === 0 || !chat.cameAlone(last)) return retry;
    if (retry.number !== last) return retry.number === 1 ? this.#inDoubt() : undefined;
    return chat.cameAlone(before) && chat.repliesTo(last).length > 0 ? this.#inDoubt() : retry;
  }

  /** `asNew` is the reading in which the last message is not a retry. */
  #inDoubt(asNew?: Match): Match | undefined {
    return this.#hints.isStored ? asNew : refuseRepeat();
  }

  /** Applications mask or add context to the latest message alone, so the next request shows it in other words. */
  #isLastInOtherWords(): boolean {
    const [chat, earlier, { reply }] = [this.#chat, this.#request.at(-2), this.#request[this.#end]];
    if (!earlier?.text || chat.last === 0 || chat.saying(earlier).length > 0 || !showsAnswer(this.#request[this.#end]))
      return false;
    return (
      chat.at(chat.last).text.includes(earlier.text) || chat.repliesTo(chat.last).some((each) => isShownIn(reply, each))
    );
  }

  /** Whether what follows a known message stands where the chat has another. If not, the client has left some out. */
  #isEditAfter(at: number, number: number): boolean {
    const [chat, typed, old] = [this.#chat, this.#request[at + 1], this.#chat.beside(number, 1)];
    if (old === 0 || (this.#hints.isStored && !chat.hasEnded(old))) return false;
    // A message that has had its answer was no edit just now, unless the user has gone back to an earlier branch.
    if (at + 1 < this.#end && showsAnswer(this.#request[at + 2]))
      return chat.saying(typed).some((each) => chat.isReplaced(each));
    if (chat.followsSame(old, typed) || chat.repliesTo(number).some((reply) => isShownIn(typed.reply, reply)))
      return true;
    if (old !== chat.last || !chat.hasWords(old, typed)) return false;
    // The last message again, after a reply that nobody here gave. In a part of the chat, that may be a further one.
    const { run } = this.#hints;
    if (number === at + 1 || run !== undefined) return run === undefined || chat.isOfRun(old, typed, run);
    return Boolean(this.#inDoubt());
  }
}

export const placeRequest = (chat: ChatMessages, request: readonly UserMessage[], hints: RequestHints): RequestPlace =>
  new RequestMatcher(chat, request, hints).place();
