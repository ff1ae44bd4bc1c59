import { matchesOf } from "../../core/model/matches.js";

/** A day as it was written, with the year if one was given. */
export interface Day {
  readonly written: string;
  readonly year?: number;
  readonly month: number;
  readonly day: number;
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const MONTH = `(${MONTHS.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|")}|sept)\\b\\.?`;
const DAY = "(\\d{1,2})(?:st|nd|rd|th)?";
const YEAR = "(?:(?:, ?| |-)(\\d{4})\\b)?";

type DayParts = readonly [year: string | undefined, month: string, day: string];

const SPELLINGS: readonly (readonly [RegExp, (match: RegExpMatchArray) => DayParts[]])[] = [
  [/\b(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})(?!\d)/g, ([, y, m, d]) => [[y, m, d]]],
  [/\b((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)/g, ([, y, m, d]) => [[y, m, d]]],
  [new RegExp(`\\b${MONTH} (?:the )?${DAY}\\b${YEAR}`, "gi"), ([, m, d, y]) => [[y, m, d]]],
  [new RegExp(`\\b${DAY}(?: of |\\.? |-)${MONTH}${YEAR}`, "gi"), ([, d, m, y]) => [[y, m, d]]],
  // Either number may be the month. The call's own date says which was meant.
  [
    /(?<![\w/.-])(\d{1,2})(?:\/|[.-](?=\d{1,2}[.-]\d{4}))(\d{1,2})(?:[/.-](\d{4}|\d\d))?(?![\w/])/g,
    ([, a, b, y]) => [
      [y, a, b],
      [y, b, a],
    ],
  ],
];

function dayOf(written: string, [year, month, day]: DayParts): Day {
  return {
    written,
    year: year?.length === 4 ? Number(year) : undefined,
    month: Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1,
    day: Number(day),
  };
}

export function daysIn(text: string): Day[] {
  if (!/\d/.test(text)) return [];
  return SPELLINGS.flatMap(([pattern, partsOf]) =>
    matchesOf(pattern, text).flatMap((match) => partsOf(match).map((parts) => dayOf(match[0], parts))),
  ).filter(({ month, day }) => month >= 1 && month <= 12 && day >= 1 && day <= 31);
}

/** The keys under which a mention of this day is filed. */
export function keysOffered({ year, month, day }: Day): string[] {
  return [`${year ?? "?"} ${month} ${day}`, `* ${month} ${day}`];
}

/** The keys of the mentions that agree with this day: a year left out on either side agrees with any. */
export function keysSought({ year, month, day }: Day): string[] {
  return year === undefined ? [`* ${month} ${day}`] : [`${year} ${month} ${day}`, `? ${month} ${day}`];
}
