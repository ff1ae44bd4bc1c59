import type { Json } from "../../core/model/json.js";
import { daysIn, keysSought } from "./dates.js";
import { isCommon } from "./words.js";

/** Something in a call's arguments that must have come from somewhere. */
export interface Value {
  readonly written: string;
  /** A mention filed under any of these is a mention of the value. */
  readonly keys: readonly string[];
  /** An ordinary word or a small number, which may recur by chance. */
  readonly isPlain: boolean;
  readonly isDay?: boolean;
}

export const TOKEN = /[\p{L}\p{N}_](?:[\p{L}\p{N}_./@-]{0,400}[\p{L}\p{N}_])?/gu;
const THOUSANDS = /,(?=\d{3}\b)(?<=(?:^|[\s$€£¥(])\d{1,3}(?:,\d{3}){0,5},)/g;
export const NUMBER = /^\d+(?:\.\d+)?$/;
/** A number, or a name such as `cart.js`, `getUser` or `ABCDEF`. Any other token is an ordinary word. */
const CODED = /[\d_./@]|\p{Ll}\p{Lu}|^\p{Lu}{5,}$/u;
/** Past this an argument is prose or code, where only names count. */
const LONGEST_PHRASE = 60;
const MOST_VALUES = 200;
const MOST_LEAVES = 1000;
const LONGEST_ARGUMENT = 100_000;

/** Line breaks inside JSON strings, and the commas in 1,200, would join or part the wrong things. */
export function tidied(text: string): string {
  return (/^[[{]/.test(text) ? text.replace(/\\[nrt]/g, " ") : text).replace(THOUSANDS, "");
}

export function keyOfToken(token: string): string {
  return token.includes(".") && NUMBER.test(token) ? token.replace(/\.?0*$/, "") : token.toLowerCase();
}

/** A path is often given in full in one place and by its name in another. */
function keysOf(token: string): string[] {
  const key = keyOfToken(token);
  const name = key.slice(key.lastIndexOf("/") + 1);
  return name !== key && name.includes(".") ? [key, name] : [key];
}

/** The strings and numbers in a call's arguments, each with the name of its field. */
export function leavesOf(input: Json): [field: string, leaf: string][] {
  const leaves: [string, string][] = [];
  const queue: [string, Json][] = [["", input]];
  for (const [field, value] of queue) {
    if (leaves.length === MOST_LEAVES) break;
    if (typeof value === "string" || typeof value === "number") leaves.push([field, String(value)]);
    else if (Array.isArray(value)) for (const element of value) queue.push([field, element]);
    else if (value && typeof value === "object") for (const entry of Object.entries(value)) queue.push(entry);
  }
  return leaves;
}

/** With `namesOnly`, as for a command line or an answer in prose, ordinary words and small numbers are left out. */
export function valuesInText(whole: string, namesOnly = whole.length > LONGEST_PHRASE): Value[] {
  const text = whole.slice(0, LONGEST_ARGUMENT);
  // An option such as `one_way` is the tool's spelling of what a person writes with a hyphen or a space.
  if (!namesOnly && /^[a-z]+(?:_[a-z]+)+$/.test(text)) {
    const option = { written: text, keys: [text, text.replaceAll("_", "-")], isPlain: true };
    return [option, ...valuesInText(text.replaceAll("_", " "))];
  }
  const values = daysIn(text).map(
    (day): Value => ({ written: day.written, keys: keysSought(day), isPlain: false, isDay: true }),
  );
  for (const written of tidied(text).match(TOKEN) ?? []) {
    const isWord = !CODED.test(written);
    if (namesOnly && isWord) continue;
    const [isNumber, keys] = [NUMBER.test(written), keysOf(written)];
    const isPlain = isNumber ? keys[0].length < 4 : isWord;
    const isTelling = keys[0].length >= (isNumber || written === whole ? 2 : 3) && !isCommon(keys[0]);
    const isQuantity = /^\d[\d.]*\p{L}{1,3}$/u.test(written);
    if (isTelling && !(namesOnly && (isPlain || isQuantity)) && !/^\d{4}-\d\d-\d\d/.test(written)) {
      values.push({ written, keys, isPlain });
    }
    // In `pauseButton.disabled`, the name that came from somewhere is `pauseButton`.
    for (const name of namesOnly && written.includes(".") && !written.includes("/") ? written.split(".") : []) {
      if (/\p{Ll}(?:\p{Lu}|_\p{L})/u.test(name))
        values.push({ written: name, keys: [keyOfToken(name)], isPlain: false });
    }
  }
  return values;
}

/** The names in the words that come with a call. */
export function citedIn(text: string): Value[] {
  const hyphenated = text.match(/\b\w{1,40}(?:-\w{1,40}){2,9}\b/g) ?? [];
  const labels = hyphenated.map((written) => ({ written, keys: [keyOfToken(written)], isPlain: false }));
  return distinct([...valuesInText(text, true), ...labels]);
}

/** Each value once, and no more than are worth tracing. */
export function distinct(values: readonly Value[]): Value[] {
  return [...new Map(values.map((value) => [value.keys[0], value])).values()].slice(0, MOST_VALUES);
}
