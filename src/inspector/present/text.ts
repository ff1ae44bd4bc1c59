import { startOf } from "../../core/model/wording.js";

/** `3,605`, with no locale data to load. */
export function figure(amount: number): string {
  return String(amount).replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/** `1 item`, `2 items`. */
export function count(amount: number, one: string, many = `${one}s`): string {
  return `${figure(amount)} ${amount === 1 ? one : many}`;
}

/** `a, b and 3 more`, where there are `total` in all. */
export function listed(words: readonly string[], total = words.length): string {
  const all = total > words.length ? [...words, `${figure(total - words.length)} more`] : words;
  return [all.slice(0, -1).join(", "), all.at(-1)].filter(Boolean).join(" and ");
}

/** The ledger's messages are for programmers. The page calls a `seq` a step. */
export function inSteps(message: string): string {
  return message
    .replace(/ at seq (\d+), after \d+\./, " at step $1, since you looked.")
    .replace(/\bseq (?=\d)/g, "step ");
}

/** The first `most` characters, and a mark if there were more. */
export function clip(text: string, most: number): string {
  return text.length <= most ? text : `${startOf(text, most - 1)}…`;
}

const LEAD = 40;

/** Long texts are shown from just before their first difference, or both would look the same. */
export function aroundDifference(old: string, now: string, most: number): string[] {
  let same = 0;
  while (same < old.length && old[same] === now[same]) same++;
  const from = same > most - LEAD && Math.max(old.length, now.length) > most ? same - LEAD : 0;
  return [old, now].map((text) => (from ? "…" : "") + clip(text.slice(from), most));
}

/** The start of a JSON value on one line. It spells out little more than it shows, however large the value is. */
export function clipValue(value: unknown, most: number): string {
  if (typeof value === "string") return clip(value, most);
  let left = most;
  const json = JSON.stringify(value, (_, part) => {
    if (left-- < 0) return undefined;
    return typeof part === "string" || Array.isArray(part) ? part.slice(0, most) : part;
  });
  return clip(json, most);
}
