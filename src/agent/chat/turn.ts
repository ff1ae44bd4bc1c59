// Where a request stands in a chat, and which earlier effects its user may not have heard of.
import type { Item } from "../../index.js";
import type { RunSession } from "../live.js";
import { askersOf } from "./askers.js";
import { ChatMessages, isFinal, isShownIn, numberOf, type UserMessage } from "./messages.js";
import type { RequestHints } from "./place.js";

export interface Turn {
  /** The id of the request's last message. */
  readonly message: string;
  /** The ids of the messages that came with it. */
  readonly fresh: readonly string[];
  /** The number of the message before its last, or 0. */
  readonly previous: number;
  /** The number from which on it shows no message as answered. */
  readonly unanswered: number;
  /** It takes the place of the messages that came just before `unanswered`. */
  readonly isEdit: boolean;
  /** It has other words, or none, in the place of the answers from this message on. */
  readonly unshownFrom?: number;
  /** The user may not know what has been done, for that reason or because the last turn broke off. */
  readonly isUnconfirmed: boolean;
  /** The messages before `unanswered` are over. Under one `run`, they are only if the request shows that. */
  readonly leavesPast: boolean;
}

/**
 * What the request shows of the answer to a message, before the message `next`. An application may put its own words,
 * such as "Something went wrong", in the place of a reply, or where a turn never came to its end.
 */
function answerShown(chat: ChatMessages, number: number, next: UserMessage): "ours" | "another" | "none" {
  const { reply, lastCall } = next;
  // The same words after a turn that broke off are a resend, whatever results it left behind.
  if (lastCall !== undefined) return !chat.hasWords(number, next) || chat.hasEnded(number) ? "ours" : "none";
  if (reply === undefined) return "none";
  const replies = chat.repliesTo(number);
  const shown = replies.filter((each) => isShownIn(reply, each));
  if (shown.length > 0) return shown.some(isFinal) ? "ours" : "none";
  if (replies.some(isFinal)) return "another";
  return chat.hasEnded(number) ? "ours" : "none";
}

/** `known` is the number of the message before the fresh ones. */
export function turnShown(
  session: RunSession,
  request: readonly UserMessage[],
  hints: RequestHints,
  known: number,
  fresh: readonly string[] = [],
): Turn {
  const chat = new ChatMessages(session);
  const message = fresh.at(-1) ?? session.names.prompt(known);
  const previous = chat.beside(numberOf(message), -1);
  let [unanswered, shown] = [numberOf(message), "none"];
  for (let at = request.length - 1; at > 0; at--) {
    const before = fresh.length > 0 && unanswered === numberOf(fresh[0]) ? known : chat.beside(unanswered, -1);
    shown = before === 0 ? "none" : answerShown(chat, before, request[at]);
    if (before === 0 || shown !== "none") break;
    unanswered = before;
  }
  // A lone message may be an edit of the first, unless it only repeats another that came alone.
  const mayEditFirst =
    request.length === 1 &&
    previous > 0 &&
    answerShown(chat, previous, request[0]) !== "ours" &&
    !(chat.cameAlone(previous) && chat.hasWords(previous, request[0]));
  // In a part of the chat, words that were said several times leave open which message the reply is to.
  const isUnclear = (): boolean =>
    request.length <= previous && chat.saying(request[request.length - 2]).some((each) => each < previous);
  const isUnshown = !hints.isStored && (mayEditFirst || (shown === "another" && !isUnclear()));
  // A client that has been sending the whole chat has now dropped all of it.
  const from = mayEditFirst && !chat.cameAlone(previous) ? 1 : chat.beside(unanswered, -1);
  const unshownFrom = isUnshown ? from : undefined;
  const isUnconfirmed =
    isUnshown || (previous > 0 && request.at(-1)?.lastCall !== undefined && !chat.hasEnded(previous));
  const leavesPast = shown !== "none" || hints.run === undefined;
  const isEdit = unanswered > 1 && chat.isReplaced(unanswered - 1);
  return { message, fresh, previous, unanswered, isEdit, unshownFrom, isUnconfirmed, leavesPast };
}

/** Whether the user has not had the outcome of an effect, so that an identical call in this turn would repeat it. */
export function isAwaited(session: RunSession, { previous, unanswered, isEdit }: Turn, effect: Item): boolean {
  if (effect.status === "uncertain" || effect.phase !== "done") return effect.status === "uncertain";
  const { messages = [], isOwed } = askersOf(session, effect);
  const numbers = messages.map(numberOf);
  const latest = Math.max(...numbers);
  if (latest >= unanswered || (isOwed && latest === previous)) return true;
  return (
    isEdit && effect.stale === true && latest > 0 && numbers.every((each) => new ChatMessages(session).isReplaced(each))
  );
}
