import { asWritten, isDay, tellingWords, wordsFor } from "../text/wording.js";
import { choicesOf } from "./choices.js";
import { argumentsOf, type Dialogue, type Quotation, type Work } from "./dialogue.js";

const RELATIVE_DAY =
  /\b(?:today|tonight|tomorrow|yesterday|week(?:end)?|month|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b/i;

/** A correction may repeat the old words, as "not the blue one" does. Then it keeps none of them. */
const keptIn = (now: string, was: string): string => (asWritten(was, now) ? "" : now);

/** The words that `was` has and `now` does not. */
export const lostWords = (was: string, now: string): string[] =>
  tellingWords(was).filter((word) => !asWritten(word, keptIn(now, was)));

/** Whether one of these values gives what `was` says and `now` does not. */
export function carries(values: readonly string[], was: string, now: string): boolean {
  const [rest, lost] = [keptIn(now, was), lostWords(was, now)];
  return values.some(
    (value) =>
      (wordsFor(value, was) && !wordsFor(value, rest)) ||
      (!isDay(value) && lost.some((word) => asWritten(word, value))),
  );
}

const valuesOf = ({ action, evidence = [] }: Work): string[] => [...argumentsOf(action), ...evidence];

/** Whether a call may have turned the words into something else, as "tomorrow" into a date. */
function mayHaveConverted(call: Work, was: Quotation, { turns, work }: Dialogue): boolean {
  const { action, order, reliesOn } = call;
  const values = argumentsOf(action);
  if (action.isShell || action.files.length > 0 || values.length === 0) return reliesOn.includes(was.turn.id);
  const earlier = [...turns, ...work].filter((each) => each.order < order);
  const suspects = RELATIVE_DAY.test(was.text) && values.some(isDay) ? values.filter(isDay) : values;
  // A result that repeats its own arguments is not where they came from.
  const isOrigin = (each: (typeof earlier)[number], value: string): boolean =>
    !("action" in each && argumentsOf(each.action).includes(value)) && wordsFor(value, each.text) !== undefined;
  return suspects.some((value) => !earlier.some((each) => isOrigin(each, value)));
}

/** Whether a call chose, from a lookup's answer, an entry that these words describe. */
function hasChosen(call: Work, was: string, now: string, { work }: Dialogue): boolean {
  const lost = lostWords(was, now);
  return choicesOf(call, work).some(({ record, passedOver }) =>
    // A word that every entry has, such as the name of a field, describes none.
    lost.some(
      (word) =>
        asWritten(word, record) && (passedOver.length === 0 || !passedOver.every((each) => asWritten(word, each))),
    ),
  );
}

/** Whether a call may have taken the words for a choice, as "the cheapest" or "the second one". */
function mayHaveChosen(call: Work, was: Quotation, { work }: Dialogue): boolean {
  return call.reliesOn.includes(was.turn.id) && choicesOf(call, work).some(({ passedOver }) => passedOver.length > 0);
}

/** The calls that have what some words give, or that chose what they describe, whoever said the words. */
export function showing(was: string, now: string, dialogue: Dialogue): Work[] {
  return dialogue.work.filter((call) => carries(valuesOf(call), was, now) || hasChosen(call, was, now, dialogue));
}

/** The calls that were made on some words. Where none shows them, it is all those that may have been. */
export function madeOn(was: Quotation, now: Quotation, dialogue: Dialogue): Work[] {
  // A call that has both, such as a rebooking, goes by the correction.
  const heedsIt = (call: Work): boolean => call.order > now.turn.order && carries(valuesOf(call), now.text, was.text);
  const since = dialogue.work.filter((call) => call.order > was.turn.order && !heedsIt(call));
  const chosen = since.filter((call) => hasChosen(call, was.text, now.text, dialogue));
  const shown = since.filter((call) => carries(valuesOf(call), was.text, now.text));
  if (shown.length > 0) return since.filter((call) => shown.includes(call) || chosen.includes(call));
  const mayShow = (call: Work): boolean =>
    mayHaveConverted(call, was, dialogue) || (chosen.length === 0 && mayHaveChosen(call, was, dialogue));
  return since.filter((call) => chosen.includes(call) || (call.order < now.turn.order && mayShow(call)));
}
