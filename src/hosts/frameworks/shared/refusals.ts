// A booking is called undone on one call's word, so that word is read more warily than other results.

import type { ToolCall } from "../../../agent/calls/action.js";
import { fieldsIn, hintsAtFailure } from "../../../agent/calls/reports.js";
import { leavesOf } from "../../../agent/text/values.js";
import { wordsOf } from "../../../agent/text/words.js";
import type { Json } from "../../../index.js";

const UNDONE = "cancell?ed|undone|refunded|deleted|removed|revoked|voided|released|reverted|reversed|unsubscribed";
const GRANTED = new RegExp(`\\b(?:${UNDONE}|success(?:ful(?:ly)?)?|succeeded)\\b`);
const REFUSED = new RegExp(
  `\\b(?:${[
    "cannot|can t|could(?: not|n t)|unable|unsuccessful|impossible|too late|no such|no longer be|invalid|ineligible",
    "refused|denied|rejected|declined|failed|failure|error|forbidden|non ?cancell?able|still (?:active|stands)",
    `(?:not|\\w+n t) (?:be |been |yet )?(?:${UNDONE}|found?|exist|allowed|permitted|possible|eligible|able|successful|cancell?able)`,
    `(?:no|nothing) (?:\\w+ ){0,2}(?:found|to cancel)|nothing was (?:${UNDONE})`,
  ].join("|")})\\b`,
);
const FLAG = new RegExp(`^(?:(?:is|was) )?(?:${UNDONE}|success(?:ful)?|succeeded|ok|done|found)(?: count)?$`);
const MOST_READ = 2000;
const MOST_FIELDS = 200;

/** The fields of a result that are not objects themselves, outermost first, with their names as words. */
function fieldsWithin(result: Json): [name: string, value: Json][] {
  const queue: [string, Json][] = [["", result]];
  for (const [, value] of queue) {
    if (value && typeof value === "object") queue.push(...Object.entries(value).slice(0, MOST_FIELDS - queue.length));
  }
  return queue.flatMap(([name, value]) => (typeof value === "object" ? [] : [[wordsOf(name).join(" "), value]]));
}

/** Whether the result of a call that was to undo something gives reason to think that it still stands. */
export function refusesUndoing(call: ToolCall, text: string): boolean {
  if (hintsAtFailure(call, text) || text === "false") return true;
  const parsed = fieldsIn(text) as Json & object;
  const fields = fieldsWithin(Object.keys(parsed).length > 0 ? parsed : text);

  const flags = fields.filter(([name, value]) => FLAG.test(name) && typeof value !== "string");
  // To `cancel`, `refunded: false` is no refusal, and `ok: true` may speak only of the request.
  const verbs = wordsOf(call.name).filter((word) => word.length > 3);
  const own = flags.filter(([name]) => verbs.some((verb) => name.includes(verb)));
  if (own.length > 0) return own.some(([, value]) => !value);

  // A reason that the caller gave, such as "cannot come", may be echoed.
  const given = new Set(leavesOf(call.input).map(([, leaf]) => leaf));
  const prose = fields.flatMap(([, value]) => (typeof value === "string" && !given.has(value) ? value : []));
  const said = wordsOf(prose.join(" ").slice(0, MOST_READ)).join(" ");
  const [granted, refused] = [said.search(GRANTED), said.search(REFUSED)];
  // What comes first is the answer: "Cancelled, but the fee cannot be refunded."
  if (refused >= 0) return granted < 0 || refused < granted;
  return granted < 0 && flags.length > 0 && flags.every(([, value]) => !value);
}
