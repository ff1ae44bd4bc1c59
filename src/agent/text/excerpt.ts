import type { Json } from "../../core/model/json.js";
import { asTitle, LONGEST_TITLE, startOf } from "../../core/model/wording.js";

const LONGEST_INPUT = 4000;
const LONGEST_ARGUMENT = 600;

/** The start and the end of a long text, since a command's verdict comes last. */
export function excerpt(text: string, length: number): string {
  if (text.length <= length) return text;
  const tail = text.slice(-length * 0.25).replace(/^[\udc00-\udfff]/, "");
  return `${startOf(text, length * 0.75)} […] ${tail}`;
}

/** The start of a text, on one line. */
export function oneLine(text: string): string {
  const start = text.trimStart().slice(0, 10 * LONGEST_TITLE);
  return asTitle(start.replace(/[\s\p{Cc}]+/gu, " ").trim());
}

/** A call's arguments at a size worth storing. Short ones, such as a path beside a file's content, stay whole. */
export function shortInput(input: Json): Json {
  const whole = JSON.stringify(input);
  if (whole.length <= LONGEST_INPUT) return input;
  const short = JSON.stringify(input, (_key, value) =>
    typeof value === "string" ? excerpt(value, LONGEST_ARGUMENT) : value,
  );
  return short.length <= LONGEST_INPUT ? JSON.parse(short) : excerpt(whole, LONGEST_INPUT);
}
