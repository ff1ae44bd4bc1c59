import type { Action } from "../calls/action.js";
import { leavesOf, type Value } from "../text/values.js";
import { spansOf } from "../text/wording.js";
import { topicsOf } from "../text/words.js";
import type { Memory, Source, Turn } from "./memory.js";

// Some turns only set terms, and ask for nothing. The work that follows one rests on it only where it shows a sign of that.

const TOPIC_LENGTH = 2000;
/** The words in `spring-hotel-plan` only label a thing. Those in a path say where it is. */
const LABEL = /^[\p{L}\p{N}]+(?:-[\p{L}\p{N}]+){2,}$/u;

/** What a call does, and to what. */
export function topicsOfCall({ name, input }: Action): Map<string, string> {
  const leaves = leavesOf(input).flatMap(([, leaf]) => (LABEL.test(leaf) ? [] : leaf));
  return topicsOf([name, ...leaves].join(" ").slice(0, TOPIC_LENGTH));
}

/** Whether a turn is beside the point of a call. An edit or a command shows too little of what bore on it to tell. */
export function isBeside(turn: Turn, action: Action): boolean {
  if (!turn.onlySetsTerms || action.isShell || action.files.length > 0) return false;
  const fields = topicsOf(Object.keys(Object(action.input)).join(" "));
  return ![...topicsOfCall(action).keys(), ...fields.keys()].some((topic) => turn.topics.has(topic));
}

/** Terms do not supply an ordinary word that they list beside others, or that the agent was using before them. */
export function couldSupply(source: Source | Turn, { isPlain, written }: Value, { work }: Memory): boolean {
  if (!isPlain || !("onlySetsTerms" in source) || !source.onlySetsTerms) return true;
  const { text, order } = source;
  const isListed = spansOf(written, text).some(
    ([start, end]) =>
      /\b(?:and|or) $/.test(text.slice(Math.max(0, start - 5), start)) ||
      /^ (?:and|or)\b/.test(text.slice(end, end + 5)),
  );
  const wasUsed = work.some(
    (call) => call.order < order && call.action.values.some((each) => each.written === written),
  );
  return !isListed && !wasUsed;
}
