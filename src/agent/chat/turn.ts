// Where a request stands in a chat, and which earlier effects its user may not have heard of.
import type { Item } from "../../index.js";
import type { RunSession } from "../live.js";
import { askersOf } from "./askers.js";
import { isFinal, isShownIn, Messages, numberOf, showsAnswer, type UserMessage } from "./messages.js";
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
  /** The number from which on it does not show that the user had the answers that were given. */
  readonly unconfirmed: number;
  /** The messages before `unanswered` are over. Under one `run`, they are only if the request shows that. */
  readonly leavesPast: boolean;
}

const RECENT_EFFECTS = 64;

/**
 * What the request shows of the answer to a message, before the message `next`. An application may put its own words,
 * such as "Something went wrong", in the place of a reply, or where a turn never came to its end.
 */
function answerShown(chat: Messages, number: number, next: UserMessage): "ours" | "another" | "none" {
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

/**
 * Whether other words stand for the reply to a message because the client lost it, and not because it rewrites replies:
 * it shows the reply before as it was. Words that were said several times leave open which reply is meant.
 */
function hasLostReply(chat: Messages, number: number, typed: UserMessage): boolean {
  const before = chat.beside(number, -1);
  const isFaithful = before > 0 && chat.repliesTo(before).some((each) => isShownIn(typed.reply, each));
  return isFaithful && !chat.saying(typed).some((each) => each < number);
}

/** `known` is the number of the message before the fresh ones. */
export function turnOf(
  session: RunSession,
  request: readonly UserMessage[],
  naming: RequestHints,
  known: number,
  fresh: readonly string[] = [],
): Turn {
  const chat = new Messages(session);
  const message = fresh.at(-1) ?? session.names.prompt(known);
  const previous = chat.beside(numberOf(message), -1);
  let [at, unanswered, before, shown] = [request.length, numberOf(message), 0, "none"];
  while (--at > 0) {
    before = fresh.length > 0 && unanswered === numberOf(fresh[0]) ? known : chat.beside(unanswered, -1);
    shown = before === 0 ? "none" : answerShown(chat, before, request[at]);
    if (before === 0 || shown !== "none") break;
    unanswered = before;
  }
  // From a client that has sent its history, a lone message may be an edit of the first.
  const mayEditFirst = request.length === 1 && !showsAnswer(request[0]) && previous > 0 && !chat.cameAlone(previous);
  const doubted = mayEditFirst ? 1 : shown === "another" && hasLostReply(chat, before, request[at - 1]) ? before : 0;
  const unconfirmed = (!naming.isStored && doubted) || unanswered;
  const leavesPast = shown !== "none" || naming.run === undefined;
  return { message, fresh, previous, unanswered, unconfirmed, leavesPast };
}

/**
 * The effects that a call in this turn would repeat. The user has not had the outcome of an `awaited` one, and may not
 * have had that of an `unconfirmed` one.
 */
export function effectsBefore(session: RunSession, turn: Turn, which: "awaited" | "unconfirmed"): Item[] {
  const { previous, unanswered, unconfirmed } = turn;
  if (which === "unconfirmed" && unconfirmed === unanswered) return [];
  const [{ ledger, name }, chat] = [session, new Messages(session)];
  const isEdit = unanswered > 1 && chat.isReplaced(unanswered - 1);
  const isMeant = (effect: Item): boolean => {
    const { messages = [], isOwed } = askersOf(session, effect);
    const numbers = messages.map(numberOf);
    const latest = Math.max(...numbers);
    if (which === "unconfirmed") return latest >= unconfirmed;
    const isReplaced = isEdit && effect.stale === true && latest > 0 && numbers.every((each) => chat.isReplaced(each));
    return latest >= unanswered || (isOwed === true && latest === previous) || isReplaced;
  };
  const recent = ledger.items({ session: name, kind: "effect", newestFirst: true, limit: RECENT_EFFECTS });
  const unsettled = which === "awaited" ? ledger.items({ session: name, kind: "effect", status: "uncertain" }) : [];
  return [...unsettled, ...recent.filter((effect) => effect.phase === "done" && isMeant(effect))];
}
