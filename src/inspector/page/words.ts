import { clip, listed } from "../present/text.js";
import type { Card, Portion } from "../read/cards.js";
import type { MemberCard } from "../read/members.js";

const formatter = (timeStyle: "short" | "medium") => {
  const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle });
  return (time: string): string => times.format(new Date(time));
};

export const when = formatter("short");
/** For leases, which last seconds. */
export const exactTime = formatter("medium");

export type Nameable = { readonly id: string; readonly name?: string };

/** An item's name within a sentence, where a title needs quotes. */
export const called = ({ id, name = id }: Nameable): string => (name === id ? id : `“${clip(name, 60)}”`);

export const allCalled = ({ shown, total }: Portion<Nameable>): string => listed(shown.map(called), total);

/** What is wrong with a member, to follow its name. */
export function troubleOf({
  state,
  status,
  pinnedVersion,
}: Pick<MemberCard, "state" | "status" | "pinnedVersion">): string {
  if (state === "added") return "has been added since";
  if (state !== "changed") return `is ${status}`;
  return `changed since version ${pinnedVersion}${status === "valid" ? "" : `, and is ${status}`}`;
}

export function leaseText({ holder, startedAt, expiresAt, live }: NonNullable<Card["lease"]>): string {
  const began = `${holder} began it on ${exactTime(startedAt)}`;
  return live
    ? `${began}, and holds it until ${exactTime(expiresAt)}. It may still report for itself.`
    : `${began}. Its lease lapsed on ${exactTime(expiresAt)} with no outcome, so the worker has died or stalled.`;
}

export const APPROVAL_STANDS = "Its approval still stands, so a retry of the same would run without asking.";

/** A class attribute, from the names that apply. */
export const classes = (...names: unknown[]): string => names.filter(Boolean).join(" ");
