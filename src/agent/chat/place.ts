// A message is known by its place: its words, and the user's messages before it. A request may hold the whole chat, its
// end, or only the latest message, and the same words may be said many times.
import { refuse } from "../../core/model/errors.js";
import { type ChatMessages, showsAnswer, type UserMessage } from "./messages.js";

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

const AMBIGUOUS =
  "This request cannot be told from a retry of an earlier one. Give each of the user's messages a `run`, such as its id.";

export function placeRequest(chat: ChatMessages, request: readonly UserMessage[], hints: RequestHints): RequestPlace {
  const { run, isUnderway, isStored } = hints;
  const end = request.length - 1;

  function agrees(number: number, at: number): boolean {
    const typed = request[at];
    if (number === 0 || !typed || !chat.hasWords(number, typed)) return false;
    // A client may prune or rewrite old replies, so they count only where the words alone do not tell.
    return chat.followsSame(number, typed) !== false || (at < end && chat.saying(typed).length < 2);
  }

  function allMatches(): Match[] {
    const latest = [chat.last];
    while (latest.length < NEAR && latest[0] > 0) latest.unshift(chat.beside(latest[0], -1));
    const ends = new Map<string, [at: number, number: number]>();
    for (let from = end; from >= 0 && (ends.size === 0 || from > end - NEAR); from--) {
      for (let number of new Set([...chat.saying(request[from]), ...latest, Math.min(from + 1, chat.count)])) {
        if (number === 0 || chat.isReplaced(number) || !agrees(number, from)) continue;
        let at = from;
        while (agrees(chat.beside(number, 1), at + 1)) [at, number] = [at + 1, chat.beside(number, 1)];
        ends.set(`${at} ${number}`, [at, number]);
      }
    }
    const near = Array.from(ends.values(), ([at, number]) => measure(at, number, NEAR));
    const rivals = near.filter((match) => match.isWhole && isAtEnd(match));
    return near.map((match) =>
      rivals.length > 1 && rivals.includes(match) ? measure(match.at, match.number, match.at + 1) : match,
    );
  }

  function measure(at: number, number: number, most: number): Match {
    let length = 1;
    for (let before = number; length < most; length++) {
      before = chat.beside(before, -1);
      if (!agrees(before, at - length)) break;
    }
    const isAsBefore = at === end && chat.cameWith(number, request);
    return { at, number, length, isWhole: length === most || length === at + 1 || isAsBefore };
  }

  /** A retry, or the chat going on. */
  function isAtEnd({ at, number }: Match): boolean {
    return at === end || number === chat.last;
  }

  function choose(all: readonly Match[]): Match | undefined {
    const matches = all.toSorted((a, b) => b.at - a.at || b.length - a.length || b.number - a.number);
    const retries = matches.filter(({ at, isWhole }) => isWhole && at === end);
    const edit = matches.find(
      ({ at, number, isWhole }) =>
        isWhole && at === end - 1 && number !== chat.last && chat.followsSame(chat.beside(number, 1), request[end]),
    );
    // A message that has had an answer was nearly always seen then, so such a reading gives way to any other.
    const isFarFetched = ({ at }: Match): boolean =>
      request.slice(at + 2).some(showsAnswer) && (retries.length > 0 || edit !== undefined);
    const onward = matches.find(
      (match) => match.isWhole && match.at < end && match.number === chat.last && !isFarFetched(match),
    );
    if (retries.length === 0) {
      if (onward) return edit && !followsLast(onward.at + 1) ? edit : onward;
      // Part of the history is missing or was rewritten. One message that agrees is enough only if it is the chat's last.
      return matches.find(
        ({ at, number, length, isWhole }) => isWhole || length > 1 || (number === chat.last && !(edit && at === end)),
      );
    }
    if (isUnderway || (end > 0 && !onward)) return retries[0];
    if (run !== undefined) return retries.find(({ number }) => chat.isOfRun(number, request[end], run)) ?? onward;
    if (end === 0 && !showsAnswer(request[0])) return chooseAlone(retries[0]);
    return isSurelyRetry(retries[0]) ? retries[0] : inDoubt(onward);
  }

  /** The same words would be new only after the last message's answer. That may not have come, or be another. */
  function isSurelyRetry({ at, number }: Match): boolean {
    if (number !== chat.last) return false;
    if (!showsAnswer(request[at]) || !chat.hasEnded(number)) return true;
    const before = chat.beside(number, -1);
    return !followsLast(at) && before > 0 && chat.wasAnswered(before, request[at].reply);
  }

  /** Whether a message may come after the answer that the chat's last one got. */
  function followsLast(at: number): boolean {
    const { reply, lastCall } = request[at];
    return reply ? chat.wasAnswered(chat.last, reply) : lastCall !== undefined;
  }

  /** A lone message is the whole chat, unless this client is known to send only the latest. */
  function chooseAlone(retry: Match): Match | undefined {
    const [last, before] = [chat.last, chat.beside(chat.last, -1)];
    if (before === 0 || !chat.cameAlone(last)) return retry;
    if (retry.number !== last) return retry.number === 1 ? inDoubt() : undefined;
    return chat.cameAlone(before) && chat.repliesTo(last).length > 0 ? inDoubt() : retry;
  }

  /** `asNew` is the reading in which the last message is not a retry. */
  function inDoubt(asNew?: Match): Match | undefined {
    return isStored ? asNew : refuse("conflict", AMBIGUOUS);
  }

  /** Applications mask or add context to the latest message alone, so the next request shows it in other words. */
  function isLastInOtherWords(): boolean {
    const earlier = request.at(-2);
    if (!earlier?.text || chat.last === 0 || chat.saying(earlier).length > 0 || !showsAnswer(request[end]))
      return false;
    return chat.at(chat.last).text.includes(earlier.text) || chat.wasAnswered(chat.last, request[end].reply);
  }

  /** Whether what follows a known message stands where the chat has another. If not, the client has left some out. */
  function isEditAfter(at: number, number: number): boolean {
    const [typed, old] = [request[at + 1], chat.beside(number, 1)];
    if (old === 0 || (isStored && !chat.hasEnded(old))) return false;
    // A message that has had its answer was no edit just now, unless the user has gone back to an earlier branch.
    if (at + 1 < end && showsAnswer(request[at + 2])) return chat.saying(typed).some((each) => chat.isReplaced(each));
    if (chat.followsSame(old, typed) || chat.wasAnswered(number, typed.reply)) return true;
    if (old !== chat.last || !chat.hasWords(old, typed)) return false;
    // The last message again, after a reply that nobody here gave. In a part of the chat, that may be a further one.
    if (number === at + 1 || run !== undefined) return run === undefined || chat.isOfRun(old, typed, run);
    return Boolean(inDoubt());
  }

  const chosen = choose(allMatches());
  const match = (chosen?.at ?? -1) < end - 1 && isLastInOtherWords() ? { at: end - 1, number: chat.last } : chosen;
  if (!match) return { known: 0, number: 0, isEdit: false };
  let { at, number } = match;
  for (; at + 1 < end && showsAnswer(request[at + 2]); at++) {
    const [next, said] = [chat.beside(number, 1), chat.saying(request[at + 1])];
    // Turns that ran side by side may be stored in another order than they were heard.
    const isReordered = isStored && said.some((each) => !chat.isReplaced(each));
    if (next > 0 && chat.at(next).redacted) number = next;
    else if (!isReordered) break;
  }
  return { known: at + 1, number, isEdit: at + 1 < request.length && isEditAfter(at, number) };
}
