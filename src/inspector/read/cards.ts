import { lifetimeOf } from "../present/lifetime.js";
import { displayName, roleOf } from "../present/names.js";
import { clip, clipValue } from "../present/text.js";
import type { Facts, Source } from "./source.js";

/** As much of an item as a row or a node shows. */
export type Card = ReturnType<typeof cardOf>;

/** The start of a list that may be very long. Asking again with a larger `most` gives more of it. */
export interface Portion<T> {
  readonly shown: readonly T[];
  readonly total: number;
}

/** How much of each list an answer has, unless it is asked for more. */
export const MOST = 50;
export const CARD_TEXT = 300;
export const REDACTED = "(redacted)";

export function portionOf<T, Shown>({ most = MOST }: Source, all: readonly T[], show: (value: T) => Shown) {
  return { shown: all.slice(0, most).map((value) => show(value)), total: all.length } as Portion<Shown>;
}

/** Whether a redaction took all that this version of an item said. */
export function isBlanked({ redacted }: Facts, { text, data }: Pick<Facts, "text" | "data">): boolean {
  return redacted === true && text === "" && data === undefined;
}

/** Whether all that an item says is in its data, as with a step that was given no text. */
export function speaksByData(facts: Facts): boolean {
  return facts.data !== undefined && (facts.text === facts.id || facts.text === "") && !roleOf(facts);
}

/** `item` may be an id that the source itself has named. */
export function cardOf(source: Source, item: Facts | string, length = CARD_TEXT) {
  const facts = typeof item === "string" ? (source.get(item) as Facts) : item;
  const { id, kind, status, version, text, authority, scope, force, stale, lease, accepted, heard } = facts;
  const { unmet, questions } = source.overview;
  const unanswered = kind === "criterion" ? unmet : kind === "question" ? questions : undefined;
  const said = speaksByData(facts) ? clipValue(facts.data, length) : clip(text, length);
  return {
    ...{ id, kind, status, version, authority, scope, force, stale, lease, accepted, heard },
    name: displayName(facts),
    role: roleOf(facts),
    text: isBlanked(facts, facts) ? REDACTED : said,
    // History says "running" until someone writes, and a dead worker never does.
    phase: lease && !lease.live ? "in-doubt" : facts.phase,
    met: unanswered && !unanswered.includes(id),
  };
}

/** For what a person must agree to, or work by: a rule's last words may be its exception. */
export const wholeCardOf = (source: Source, item: Facts | string): Card => cardOf(source, item, Infinity);

export const ruleTermsOf = (source: Source, rule: Facts) => ({
  lasts: lifetimeOf(rule),
  ...source.enforcement?.(rule.id),
});
