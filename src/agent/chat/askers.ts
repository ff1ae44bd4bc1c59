// A call is known by what it is before it is known by its position. So an effect may serve several of a chat's messages.
import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { isWithdrawn } from "../../core/model/item.js";
import type { Command, Item } from "../../index.js";
import { suggestion } from "../inference/infer.js";
import { shortDigest } from "../names.js";
import type { Session } from "../session.js";

/** By effect: the messages that it was asked for under, and whether the last call ended without giving its outcome. */
const ASKERS = new BookmarkFamily("askers:", () => z.object({ messages: z.array(z.string()), isOwed: z.boolean() }));

const keyOf = ({ id }: Item): string => shortDigest(id, 20);

/** An effect from an earlier release names no message. */
export function askersOf({ ledger }: Session, effect: Item): { messages?: string[]; isOwed: boolean } {
  const { source } = effect.version === 1 ? effect.provenance : ledger.versions(effect.id)[0].provenance;
  return ASKERS.get(ledger, keyOf(effect)) ?? { messages: source ? [source] : undefined, isOwed: false };
}

export function owing(session: Session, effect: Item, isOwed: boolean): Command[] {
  const { messages, isOwed: was } = askersOf(session, effect);
  return messages && was !== isOwed ? [ASKERS.set({ messages, isOwed }, keyOf(effect))] : [];
}

/** Moves an effect to a further message. It leaves behind the grounds that an edit has withdrawn, and no others. */
export function moving(session: Session, effect: Item, message: string): Command[] {
  const { messages = [], isOwed } = askersOf(session, effect);
  if (messages.includes(message)) return [];
  const editors = messages.map((each) => session.ledger.get(each)?.retraction?.source);
  const isEdited = (id: string): boolean => {
    const { status, retraction } = session.ledger.get(id) as Item;
    return isWithdrawn(status) && editors.includes(retraction?.source ?? "");
  };
  const drop = effect.supports.flat().flatMap(({ id }) => (isEdited(id) ? id : []));
  const add = [suggestion(message, "request", "it was asked for again here")];
  return [
    ASKERS.set({ messages: [...messages, message], isOwed }, keyOf(effect)),
    ...(drop.length > 0 ? [{ op: "infer", id: effect.id, drop, add } as const] : []),
  ];
}
