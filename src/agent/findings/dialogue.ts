import { isWithdrawn } from "../../core/model/item.js";
import type { Scope } from "../../core/model/scope.js";
import { maskCredentialsIn } from "../../core/platform/credentials.js";
import type { Item, Ledger } from "../../index.js";
import { callIn, type ToolCall } from "../action.js";
import { cameFrom } from "../inference/recall.js";
import { fieldsOf, textOf } from "../loose.js";
import { isValue } from "../names.js";
import type { Session } from "../session.js";
import { asShown } from "../shown.js";

/** A message of the user's, a reply, or a call with its result. `order` grows through a session. */
export interface Line {
  readonly id: string;
  readonly order: number;
  readonly role: "user" | "reply" | "call";
  /** What was said, or what the call returned. */
  readonly text: string;
  readonly call?: ToolCall;
  readonly isEffect?: boolean;
  /** The item that holds its text, while no model has read that. */
  readonly unread?: string;
  /** A correction has reached it, or has been proposed to. */
  readonly isQuestioned?: boolean;
  /** The name of its session, where that is another chat of the same user's. */
  readonly elsewhere?: string;
}

/** A rule, or words for a value that have got an item of their own. */
export interface Statement extends Pick<Item, "id" | "text" | "version" | "proposals"> {
  /** That of the message which gave it its wording, or -1. */
  readonly order: number;
  /** What it said until then. */
  readonly earlier: readonly string[];
  /** It was not heard in this session, so only the user changes it. */
  readonly isFormal?: boolean;
}

/** What a finding is checked against, each oldest first. */
export interface Dialogue {
  readonly session: string;
  readonly scope?: Scope;
  readonly lines: readonly Line[];
  readonly rules: readonly Statement[];
  readonly values: readonly Statement[];
}

export const isOut = ({ status, stale }: Item): boolean => status === "reopened" || stale === true;

/** Whether some work is reopened, or on the review list. */
export const isOpen = (ledger: Ledger, { id, status }: Item): boolean =>
  status === "reopened" || ledger.why(id)[0].review !== undefined;

/** The ids of a session's work that has not been looked at since an item changed. */
export const behindOn = ({ ledger, name }: Session, change: string): string[] =>
  ledger.behind({ session: name }).flatMap(({ id, changes }) => (changes.some((each) => each.id === change) ? id : []));

/** Whether an effect is in doubt although its tool returned, because of what the result says. */
export const isReadDoubt = ({ phase, result }: Item): boolean => phase === "in-doubt" && result !== undefined;

/** An item, or the command that is to record it. */
type Recorded = Pick<Item, "id" | "kind" | "text"> & {
  data?: unknown;
  input?: unknown;
  result?: unknown;
  unread?: boolean;
};

export function lineOf(item: Recorded, order: number): Line | undefined {
  const { id, kind, text, result } = item;
  const { speaker, tool } = fieldsOf(item.data);
  const unread = item.unread ? id : undefined;
  if (speaker === "user" || speaker === "agent")
    return { id, order, role: speaker === "user" ? "user" : "reply", text, unread };
  if (kind !== "effect" && tool === undefined) return undefined;
  // An effect alone is stored with its credentials.
  const returned = kind === "observation" ? text : textOf(maskCredentialsIn(result));
  return {
    id,
    order,
    role: "call",
    text: returned,
    call: maskCredentialsIn(callIn(item)),
    isEffect: kind === "effect",
    unread,
  };
}

/** A session as the ledger has it, or the latest so many of its items. */
export function sessionLines(session: Session, limit?: number): Line[] {
  const { ledger } = session;
  const lines = new Map<string, Line>();
  for (const [order, item] of session.items(limit).entries()) {
    const line = isWithdrawn(item.status) || item.redacted ? undefined : lineOf(asShown(ledger, item), order);
    if (!line) continue;
    // A transcript has a result apart from its call.
    const call = lines.get(cameFrom(item, "result") ?? "");
    const isQuestioned =
      isOut(item) || item.supports.some((set) => set.some(({ id }) => isValue(id) && ledger.get(id)?.proposals));
    if (call) lines.set(call.id, { ...call, text: line.text, unread: line.unread });
    else lines.set(item.id, Object.assign(line, { isQuestioned }));
  }
  return [...lines.values()];
}

const BEFORE_ALL = -(2 ** 40);

/** The lines of some of a user's other chats, in order, and before any of the present one's. */
export const linesElsewhere = (chats: readonly Session[], limit?: number): Line[] =>
  chats
    .flatMap((chat) => sessionLines(chat, limit).map((line) => ({ ...line, elsewhere: chat.name })))
    .map((line, at) => ({ ...line, order: BEFORE_ALL + at }));

/** The items for the values of these messages that have been corrected, or are proposed to be. */
export function correctedValues(ledger: Ledger, messageIds: readonly string[]): Item[] {
  const ids = new Set(messageIds.flatMap((id) => ledger.dependents(id).filter(isValue)));
  return [...ids].map((id) => ledger.get(id) as Item).filter(({ status }) => !isWithdrawn(status));
}

/** Rules or values, each with its place among a session's lines. */
export function statementsIn(session: Session, lines: readonly Line[], items: readonly Item[]): Statement[] {
  const { ledger, name } = session;
  const orders = new Map(lines.filter(({ role }) => role === "user").map(({ id, order }) => [id, order]));
  return items.map((item) => {
    const { id, kind, text, version, proposals, supports, heard, provenance } = item;
    const said = supports.flat().find(({ inferred }) => inferred?.rule === "sentence" || inferred?.rule === "words");
    const earlier = version > 1 ? ledger.versions(id).flatMap((each) => (each.text === text ? [] : each.text)) : [];
    const isFormal = kind === "instruction" && !(heard && (item.session === name || session.isUsers(item)));
    const order = orders.get(said?.id ?? provenance.source ?? "") ?? -1;
    return { id, text, version, proposals, earlier, isFormal, order };
  });
}

export function dialogueOf(session: Session, lines: readonly Line[]): Dialogue {
  const { ledger, name, scope } = session;
  const messages = lines.flatMap(({ role, id }) => (role === "user" ? id : []));
  // A change lists the work of its own session alone, so each of a user's chats has its own item for a value.
  const own = correctedValues(ledger, messages).filter((value) => value.session === name || !session.isUsers(value));
  const [rules, values] = [session.rules(), own].map((items) => statementsIn(session, lines, items));
  return { session: name, scope, lines, rules, values };
}
