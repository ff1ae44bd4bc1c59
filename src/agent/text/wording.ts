import { matchesOf } from "../../core/model/matches.js";
import { runsOn } from "../../core/model/word-edges.js";
import { daysIn } from "./dates.js";
import { NUMBER } from "./values.js";
import { isCommon, topicsOf } from "./words.js";

// A call spells a value its own way: "2027-03-01" for "Monday", 2 for "two". These find the person's spelling.

const NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const WORD = /[\p{L}\p{N}]+/gu;
/** Past this an argument is prose, and no single value. */
export const LONGEST_VALUE = 100;

/** Where these words stand in a text, whatever their case and spacing. */
export function spansOf(words: string, text: string): (readonly [start: number, end: number])[] {
  const pattern = words
    .trim()
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/\s+/g, "\\s+")
    .replace(/['’]/g, "['’]");
  if (pattern === "") return [];
  const spans = matchesOf(new RegExp(pattern, "gi"), text).map(
    ({ 0: found, index }) => [index, index + found.length] as const,
  );
  return spans.filter((span) => !span.some((at) => runsOn(text, at)));
}

/** These words as the text has them, if it does. */
export function asWritten(words: string, text: string): string | undefined {
  const [span] = spansOf(words, text);
  return span && text.slice(...span);
}

export const isDay = (value: string): boolean => /^\d{4}-\d\d-\d\d(?!\d)/.test(value);

/** A text less its dates, whose numbers count nothing. */
const withoutDays = (text: string): string =>
  daysIn(text).reduce((rest, { written }) => rest.replace(written, " "), text);

function dayFor(value: string, text: string): string | undefined {
  const [year, month, day] = value.slice(0, 10).split("-").map(Number);
  const dated = daysIn(text).find((each) => each.month === month && each.day === day && (each.year ?? year) === year);
  const weekday = WEEKDAYS[new Date(Date.UTC(year, month - 1, day)).getUTCDay()];
  return dated?.written ?? new RegExp(`\\b(?:${day}(?:st|nd|rd|th)|${weekday})\\b`, "i").exec(withoutDays(text))?.[0];
}

function timeFor(hour: number, minutes: string, text: string): string | undefined {
  const ending = minutes === "00" ? "(?::00|(?= ?(?:[ap]\\.?m\\b|o.clock|in the)))" : `[:.]${minutes}`;
  return new RegExp(`\\b0?(?:${hour}|${hour % 12 || 12})${ending}(?: ?[ap]m\\b)?`, "i").exec(text)?.[0];
}

function numberFor(value: number, text: string): string | undefined {
  const rest = withoutDays(text);
  const figures = rest.match(/(?<![\w:.])\d+(?:,\d{3})*(?:\.\d+)?(?![:\d]|st|nd|rd|th)/g) ?? [];
  return figures.find((each) => Number(each.replaceAll(",", "")) === value) ?? asWritten(NUMBERS[value] ?? "", rest);
}

/** The words in a text that give the value of an argument, if any do. */
export function wordsFor(value: string, text: string): string | undefined {
  if (value.length > LONGEST_VALUE) return undefined;
  if (isDay(value)) return dayFor(value, text);
  const time = /^(\d\d?):(\d\d)(?::00)?$/.exec(value);
  if (time) return timeFor(Number(time[1]), time[2], text);
  if (NUMBER.test(value)) return numberFor(Number(value), text);
  const whole = asWritten(value, text) ?? asWritten(value.replace(/[_-]/g, " "), text);
  if (whole || /\d/.test(value)) return whole;
  const said = topicsOf(text);
  const words = [...topicsOf(value).keys()].map((topic) => said.get(topic));
  return words.length > 0 && words.every(Boolean) ? asWritten(words.at(-1) as string, text) : undefined;
}

/** The words of a text that tell it from another, in lower case. */
export function tellingWords(text: string): string[] {
  const words = withoutDays(text).toLowerCase().match(WORD) ?? [];
  return words.filter((word) => !isCommon(word) && (word.length > 2 || /\d/.test(word)));
}
