// An effect keeps its result whole. A framework may show its model less, and then no model gets more of it from us.
import * as z from "zod";
import { BookmarkFamily } from "../core/model/bookmarks.js";
import { maskCredentials } from "../core/platform/credentials.js";
import type { Command, Item, Ledger } from "../index.js";
import { fieldsOf, textOf } from "./loose.js";
import { shortDigest } from "./names.js";
import { LONGEST } from "./recorder.js";
import { excerpt } from "./text/excerpt.js";

/** By effect: the call whose result, as a model call gets it, is to say what may be shown. */
const WITHHELD = new BookmarkFamily("withheld:", () => z.object({ callId: z.string() }));

const keyOf = ({ id, session = "" }: Pick<Item, "id" | "session">): string => shortDigest([session, id], 20);

/** Keeps a result from every model until `showing`. */
export const withholding = (effect: Pick<Item, "id" | "session">, callId: string): Command =>
  WITHHELD.set({ callId }, keyOf(effect));

/** The id of the call that a withheld result waits for. */
export const withheldFor = (ledger: Ledger, effect: Pick<Item, "id" | "session">): string | undefined =>
  WITHHELD.get(ledger, keyOf(effect))?.callId;

export function showing(effect: Item, text: string): Command[] {
  const { id, result, authority, redacted } = effect;
  const isWhole = redacted || text === textOf(result) || text === JSON.stringify(result);
  const data = { shown: excerpt(maskCredentials(text), LONGEST.result) };
  return [
    ...(isWhole ? [] : [{ op: "revise", id, data, material: false, authority } as const]),
    WITHHELD.set(null, keyOf(effect)),
  ];
}

/** An item as a model may have it. */
export function asShown(ledger: Ledger, item: Item): Item {
  if (item.kind !== "effect" || item.result === undefined) return item;
  const { shown } = fieldsOf(item.data);
  if (typeof shown === "string") return { ...item, data: undefined, result: shown };
  return withheldFor(ledger, item) === undefined ? item : { ...item, result: undefined, unread: undefined };
}
