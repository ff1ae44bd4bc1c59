// What the structure of a tool's result says of how it went. Its prose is the judge's to read.
import { reachableFrom } from "../core/model/collections.js";
import type { Json } from "../core/model/json.js";
import type { ToolCall } from "./action.js";
import { fieldsOf, jsonOf, type Loose, listOf, stringOf, textOf, tryJson } from "./loose.js";
import { leavesOf } from "./text/values.js";
import { wordsOf } from "./text/words.js";

/** `failed` lets a call be made again, so it is only for one that surely did nothing. */
export type Outcome = (typeof OUTCOMES)[number];
export const OUTCOMES = ["done", "failed", "in-doubt"] as const;

const ERROR_OPENING =
  /^\s{0,20}(?:(?:[A-Z]\w{0,40})?(?:Error|Exception)(?::| [a-z]|\s*$)|error:|ERROR\b|fatal:|Failed\b|Traceback \(|<tool_use_error>|An error occurred)/;
const FAILED_STATUS = /^(?:error|errored|failed|failure|declined|denied|rejected|refused|time ?d?_?out)$/;
const DONE_STATUS = /^(?:ok|success|succeeded)$/;
/** The request may have arrived before any of these. */
export const CUT_OFF =
  /timed?[ _]?out|interrupted|connection (?:reset|closed)|ECONNRESET|hung up|hang up|broken pipe|\b50[0234]\b/i;
/** A number that nothing marks as an HTTP status. */
const AMOUNT =
  /(?<!(?:^|http|status|code|error|returned|with)\W{0,4})\b50\d\b(?! (?:internal|bad|service|gateway|server))/gi;
/** A field that names something which the call may have made, as in `{ bookingId: 7, error: "No mail was sent" }`. */
const PRODUCT =
  /^(?!request|trace|correlation|error)(?:id|ref|.*(?:_id|Id|ID)|.*(?:[Rr]eference|[Rr]eceipt|[Cc]onfirmation).*)$/;

export const fieldsIn = (text: string): Loose => fieldsOf(/^\s{0,20}\{/.test(text) && tryJson(text));

/** Whether a tool returned an error as its result, as MCP's do. */
export const flagsIsError = (output: unknown): boolean =>
  fieldsOf(typeof output === "string" ? fieldsIn(output) : output).isError === true;

/** Whether a result begins like an error, or flags one. The ids of ingested results depend on this, so it stays as it is. */
export function flagsError(text: string, { error, isError, success, ok, status } = fieldsIn(text)): boolean {
  const isFlagged = Boolean(error) || isError === true || success === false || ok === false || status === "error";
  return isFlagged || ERROR_OPENING.test(text.slice(0, 200));
}

/** Whether a tool's error leaves open that its request arrived. */
export const wasCutOff = (text: string): boolean => CUT_OFF.test(text.slice(0, 400).replace(AMOUNT, ""));

/** Whether a word says that a tool did what its name says, as "cancelled" does of `cancel_booking`. */
function isPastOf(tool: string, word: string): boolean {
  return word.endsWith("ed") && wordsOf(tool).some((verb) => verb.length > 3 && word.startsWith(verb.slice(0, -1)));
}

function httpCodeIn(text: string, { status, statusCode, status_code }: Loose): number | undefined {
  const given = [status, statusCode, status_code, /^HTTP\S{0,4} (\d{3})\b/.exec(text)?.[1]].map(textOf);
  return Number(given.find((code) => /^[2-5]\d\d$/.test(code))) || undefined;
}

/** How the MCP SDKs word a call that never reached its handler. They flag it like any other error. */
const NOT_DISPATCHED =
  /^(?:MCP tool '.*?' on server '.*?' returned an error: )?(?:MCP error -32602: )?(?:(?:Input validation error: )?Invalid arguments for tool ([^\s:]+)|Input validation error: |Error executing tool (\S+): \d+ validation errors? for \w+Arguments|Tool (\S+) (?:not found|disabled)$)/;

/** A tool that calls another may pass on that one's refusal, having acted itself. So the name must be its own. */
export function refusesArguments(tool: string, error: string): boolean {
  const match = NOT_DISPATCHED.exec(error.slice(0, 400));
  return match !== null && tool.endsWith(match[1] ?? match[2] ?? match[3] ?? "");
}

/** What a result's structure says, if anything. */
export function outcomeOf({ name, input }: ToolCall, result: unknown): Outcome | undefined {
  const text = textOf(jsonOf(result));
  const fields = fieldsIn(text);
  if (fields.isError === true || fields.is_error === true)
    return refusesArguments(name, textOf(fields.content)) ? "failed" : "in-doubt";
  const [code = 0, status] = [httpCodeIn(text, fields), stringOf(fields.status).toLowerCase()];
  // `reject_claim` is meant to end in "rejected".
  const isAskedFor = isPastOf(name, status) || leavesOf(input).some(([, leaf]) => leaf.toLowerCase() === status);
  const namesFailure = FAILED_STATUS.test(status) && !isAskedFor;
  // `ok: true` may speak only of the request.
  if (fields.ok === true || fields.success === true) return namesFailure ? "in-doubt" : "done";
  const hasErrors = listOf(fields.errors).length > 0;
  if (!flagsError(text, fields) && !hasErrors && code < 400 && !namesFailure) {
    return DONE_STATUS.test(status) ? "done" : undefined;
  }
  const hasProduct = Object.entries(fields).some(([key, value]) => value && PRODUCT.test(key));
  const isPartial = hasProduct || (hasErrors && Object.values(fieldsOf(fields.data)).some(Boolean));
  return isPartial || code >= 500 || code === 408 || wasCutOff(text) ? "in-doubt" : "failed";
}

const parsed = (result: unknown): Json => jsonOf(typeof result === "string" ? (tryJson(result) ?? result) : result);

/** Whether a result has anything that could say no: a word or a `false`, and not only references and numbers. */
export function couldDeny(result: unknown): boolean {
  const isWord = (token: string): boolean => /\p{L}/u.test(token) && !/^[!-~]*\d[!-~]*$/.test(token);
  const values = reachableFrom([parsed(result)], (value) =>
    typeof value === "object" ? Object.values(value ?? {}) : [],
  );
  return [...values].some((value) =>
    typeof value === "string" ? value.slice(0, 2000).split(/\s+/).some(isWord) : value === false,
  );
}

/** Whether the result of an undoing shows that it worked, or that it did not. A booking is called undone only on the first. */
export function showsUndone(call: ToolCall, result: unknown): boolean | undefined {
  const [outcome, value] = [outcomeOf(call, result), parsed(result)];
  if ((outcome && outcome !== "done") || value === false) return false;
  const fields = Object.entries({ ...fieldsOf(value), ...fieldsOf(fieldsOf(value).data) });
  // `ok: true` may speak only of the request, and to `cancel`, `refunded: false` is no refusal.
  const flags = fields.filter(
    ([key, flag]) => typeof flag !== "string" && wordsOf(key).some((word) => isPastOf(call.name, word)),
  );
  if (flags.length > 0) return flags.every(([, flag]) => Boolean(flag));
  // A function that returns nothing reports its failures by throwing.
  if (value === null || value === true || value === "") return true;
  // Beside `ok: true`, any other words or flag may say that it was declined, or is pending.
  const isBare = ([key, field]: [string, unknown]): boolean =>
    key === "status" && typeof field === "string"
      ? DONE_STATUS.test(field) || isPastOf(call.name, field)
      : !couldDeny(field);
  if (outcome === "done") return fields.every(isBare) || undefined;
  const words = stringOf(fieldsOf(value).status ?? value)
    .split(/\s+/)
    .filter((token) => !/\d/.test(token));
  return words.length === 1 && isPastOf(call.name, wordsOf(words[0]).join(" ")) ? true : undefined;
}
