import { speltOut } from "../../model/characters.js";
import type { Scope } from "../../model/scope.js";
import type { Member } from "../read/cards.js";
import type { Moment } from "../read/source.js";

const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const when = (time: string): string => times.format(new Date(time));

export const figure = (value: number): string => value.toLocaleString("en", { maximumFractionDigits: 6 });

export const counted = (count: number, noun: string): string => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

export const pretty = (value: unknown): string => JSON.stringify(value, undefined, 2) ?? "";

const UNSEEN = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out the characters that hide, or that reorder what a person reads. */
export function legible(text: string): string {
  return text.replace(UNSEEN, speltOut);
}

export function scopeText(scope: Scope = {}): string {
  return Object.entries(scope)
    .map(([name, values]) => legible(`${name}: ${values.join(", ")}`))
    .join(" · ");
}

/** What is wrong with a member, to follow its id. */
export function troubleOf({ state, status, version, pinnedVersion }: Member): string {
  return state === "changed" ? `changed, v${pinnedVersion} → v${version}` : `is ${status}`;
}

export function deedsOf({ deeds }: Moment): string {
  return deeds
    .map(
      ({ verb, names, total }) =>
        `${verb} ${total > names.length ? counted(total, "item") : legible(names.join(" and "))}`,
    )
    .join(", ");
}
