import { LEVELS, levelOf } from "../../model/item.js";
import type { Facts, Link, Source } from "./source.js";

/** As much of an item as a row or a node shows. */
export type Card = Pick<Facts, "id" | "kind" | "status" | "version" | "text"> &
  Partial<Pick<Facts, "scope" | "force" | "phase" | "stale">> & {
    /** Whether a criterion or a question has its answer. */
    readonly met?: boolean;
  };

/** The start of a list that may be very long. */
export interface Some<T> {
  readonly shown: readonly T[];
  readonly total: number;
}

/** What a member gives to its set. */
export type State = "holds" | "doubtful" | "out" | "changed" | "added";

export interface Member extends Card {
  readonly state: State;
  readonly pinnedVersion: number;
  readonly inferred?: Link["inferred"];
}

const SHOWN = 50;

export function clip(text: string, length = 300): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export function cardOf({ id, kind, status, version, text, scope, force, phase, stale }: Card): Card {
  return { id, kind, status, version, text: clip(text), scope, force, phase, stale };
}

export function isMet({ overview }: Source, { id, kind }: Card): boolean | undefined {
  const waiting = kind === "criterion" ? overview.unmet : kind === "question" ? overview.questions : undefined;
  return waiting && !waiting.includes(id);
}

/** For an id that the source itself has named. */
export function cardAt(source: Source, id: string): Card {
  const card = cardOf(source.get(id) as Facts);
  return { ...card, met: isMet(source, card) };
}

export function some<T, Shown>(all: readonly T[], show: (value: T) => Shown, limit = SHOWN): Some<Shown> {
  return { shown: all.slice(0, limit).map(show), total: all.length };
}

export function stateOf({ current }: Link, { status }: Card): State {
  return current ? LEVELS[levelOf(status)] : "changed";
}

export function memberOf(source: Source, link: Link): Member {
  const card = cardAt(source, link.id);
  return { ...card, state: stateOf(link, card), pinnedVersion: link.version, inferred: link.inferred };
}

/** An item's support sets, with how each member stands. */
export function setsOf(source: Source, id: string): Member[][] {
  return source.sets(id).map((links) => links.map((link) => memberOf(source, link)));
}

/** The level of a set: that of its weakest member. */
export function levelOfSet(members: readonly Pick<Member, "state">[]): number {
  return members.reduce(
    (least, { state }) => Math.min(least, state === "changed" || state === "added" ? 0 : LEVELS.indexOf(state)),
    2,
  );
}

/** Whether a set would stand if it were pinned afresh. */
export function canReaffirm(members: readonly Member[]): boolean {
  return members.every(({ status }) => levelOf(status) > 0);
}
