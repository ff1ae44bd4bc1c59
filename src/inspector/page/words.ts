import type { Scope } from "../../model/scope.js";
import type { Member } from "../read/cards.js";
import type { Moment } from "../read/source.js";

const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const when = (time: string): string => times.format(new Date(time));

export const figure = (value: number): string => value.toLocaleString("en", { maximumFractionDigits: 6 });

export const counted = (count: number, noun: string): string => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

export const pretty = (value: unknown): string => JSON.stringify(value, undefined, 2) ?? "";

export function scopeText(scope: Scope = {}): string {
  return Object.entries(scope)
    .map(([name, values]) => `${name}: ${values.join(", ")}`)
    .join(" · ");
}

/** What is wrong with a member, to follow its id. */
export function troubleOf({ state, status, version, pinnedVersion }: Member): string {
  return state === "changed" ? `changed, v${pinnedVersion} → v${version}` : `is ${status}`;
}

export function deedsOf({ deeds }: Moment): string {
  return deeds
    .map(({ verb, names, total }) => `${verb} ${total > names.length ? counted(total, "item") : names.join(" and ")}`)
    .join(", ");
}
