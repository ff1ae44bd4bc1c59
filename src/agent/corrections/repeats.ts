import type { Json } from "../../core/model/json.js";
import type { Action } from "../calls/action.js";
import { fieldsOf } from "../loose.js";
import { valueId } from "../names.js";
import { speaksOfChange, typedIn } from "../text/constraints.js";
import { excerpt } from "../text/excerpt.js";
import { isDay, LONGEST_VALUE, wordsFor } from "../text/wording.js";
import {
  argumentsOf,
  type Dialogue,
  type Quotation,
  type Utterance,
  type ValueCorrection,
  type Work,
} from "./dialogue.js";

const ADDING = /\b(?:also|too|as well|in addition|additionally|compare|both)\b/i;
/** An order's or an account's number names another thing, and not another wish for the same thing. */
const IDENTIFIER = /^(?=.*\d)[^\s:]{5,}$|^[A-Z]{6}$|^\w+(?:[-/.]\w+){2,}$/;
const LONGEST_QUOTATION = 300;

const isIdentifier = (value: string): boolean => IDENTIFIER.test(value) && !isDay(value);

/** The arguments that are single values, by field. */
function settingsOf(input: Json): Map<string, string> {
  const entries = Object.entries(fieldsOf(input)).flatMap(([field, value]) =>
    typeof value === "object" && value && !Array.isArray(value)
      ? Object.entries(value).map(([inner, each]) => [`${field}.${inner}`, each] as const)
      : [[field, value] as const],
  );
  return new Map(
    entries.flatMap(([field, value]) =>
      typeof value !== "object" && String(value).length <= LONGEST_VALUE ? [[field, String(value)] as const] : [],
    ),
  );
}

const typed = ({ text }: Utterance): string =>
  typedIn(text)
    .map(({ own }) => own.replace(/"{2,}/g, "…"))
    .join(" ");

/**
 * The user's words for a value that a call has. Where nobody spelt it out, the agent made it of the turn that it was
 * answering. Where a tool gave it, it is not the user's.
 */
function givenFor(value: string, turns: readonly Utterance[], results: readonly Work[]): Quotation | undefined {
  for (const turn of turns.toReversed()) {
    const text = wordsFor(value, turn.text) && wordsFor(value, typed(turn));
    if (text) return { text, turn };
  }
  const turn = turns.at(-1);
  const isFound = isIdentifier(value) && results.some(({ text }) => text.includes(value));
  return turn && !isFound && typed(turn) ? { text: excerpt(typed(turn), LONGEST_QUOTATION), turn } : undefined;
}

/** How a call differs from an earlier one of its tool, if the user's change of mind accounts for that. */
function changeFrom(earlier: Work, call: Action, { turns, work }: Dialogue) {
  const since = turns.filter(({ order }) => order > earlier.order);
  if (since.length === 0) return undefined;
  const [before, after] = [settingsOf(earlier.action.input), settingsOf(call.input)];
  const changed = [...before].filter(([field, old]) => (after.get(field) ?? old).toLowerCase() !== old.toLowerCase());
  // The way back is another journey.
  const isSwapped = changed.length > 1 && changed.filter(([, old]) => [...after.values()].includes(old)).length > 1;
  if (isSwapped) return undefined;
  const isNamed = changed.some(([, old]) => isIdentifier(old));
  const isActedOn = work.some(({ action, reliesOn }) => action.nature === "effect" && reliesOn.includes(earlier.id));
  // Doing a thing twice is usual, so there the user must have spoken of a change.
  const needsSaying = call.nature === "effect" || isNamed || isActedOn;

  const changes = changed.flatMap(([field, old]) => {
    const now = givenFor(after.get(field) as string, since, work);
    const isSaid = now !== undefined && speaksOfChange(typed(now.turn));
    if (!now || (!isSaid && (needsSaying || ADDING.test(typed(now.turn))))) return [];
    const was = givenFor(
      old,
      turns.filter(({ order }) => order < earlier.order),
      work.filter(({ order }) => order < earlier.order),
    );
    const isSpelt = wordsFor(after.get(field) as string, now.text) !== undefined;
    // With nothing spelt out, only a call that answers the turn at once shows what the turn meant.
    const isAnswer = !work.some(({ order }) => order > now.turn.order);
    // An expression or a text is the agent's own making, where a setting is a word or two.
    const isSetting = /^\S+(?: \S+){0,2}$/.test(old) && !/[+*]/.test(old);
    return was && was.text !== now.text && (isSpelt || (isAnswer && isSetting && !needsSaying))
      ? [{ old, was, now, isSaid, isSpelt }]
      : [];
  });
  return changes.find(({ isSpelt }) => isSpelt) ?? changes[0];
}

/** What a call shows the user to have corrected: it repeats an earlier one, with a value that the user gave in between. */
export function repeatsIn(call: Action, dialogue: Dialogue): ValueCorrection[] {
  // A coding agent runs the same few tools all day, on whatever the user has just named.
  const isGeneral = call.isShell || call.files.length > 0 || "pattern" in fieldsOf(call.input);
  if (isGeneral || (call.nature !== "lookup" && call.nature !== "effect")) return [];
  const standing = dialogue.work.filter(({ isOutdated }) => !isOutdated);
  const corrections = new Map<string, ValueCorrection>();
  for (const earlier of standing.filter(({ action }) => action.name === call.name)) {
    const change = changeFrom(earlier, call, dialogue);
    if (!change) continue;
    const { old, was, now, isSaid } = change;
    const id = valueId(was.turn.id, was.text, now.turn.id);
    const done = standing.filter(
      ({ action, order }) =>
        isSaid &&
        action.nature === "effect" &&
        order > earlier.order &&
        order < now.turn.order &&
        argumentsOf(action).includes(old),
    );
    const work = [...new Set([...(corrections.get(id)?.work ?? []), earlier, ...done])];
    corrections.set(id, { id, was, now, work });
  }
  return [...corrections.values()];
}
