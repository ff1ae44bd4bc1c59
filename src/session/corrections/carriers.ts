import { asWritten, isDay, tellingWords, wordsFor } from "../text/wording.js";
import { argumentsOf, type Dialogue, type Quotation, type Work } from "./dialogue.js";

const RELATIVE_DAY =
  /\b(?:today|tonight|tomorrow|yesterday|week(?:end)?|month|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b/i;

/** Whether one of these values gives what `was` says and `now` does not. */
export function carries(values: readonly string[], was: string, now: string): boolean {
  const rest = asWritten(was, now) ? "" : now;
  const lost = tellingWords(was).filter((word) => !asWritten(word, rest));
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

/** The calls that were made on some words. Where none shows them, it is all those that may have been. */
export function madeOn(was: Quotation, now: Quotation, dialogue: Dialogue): Work[] {
  const since = dialogue.work.filter(({ order }) => order > was.turn.order);
  // A call that has both, such as a rebooking, goes by the correction.
  const heedsIt = (call: Work): boolean => call.order > now.turn.order && carries(valuesOf(call), now.text, was.text);
  const shown = since.filter((call) => carries(valuesOf(call), was.text, now.text) && !heedsIt(call));
  if (shown.length > 0) return shown;
  return since.filter((call) => call.order < now.turn.order && mayHaveConverted(call, was, dialogue));
}
