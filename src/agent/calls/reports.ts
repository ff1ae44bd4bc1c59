// What a tool's own words say of how it went. Many tools return a failure as they would any other answer.
import { fieldsOf, type Loose, listOf, stringOf, textOf, tryJson } from "../loose.js";
import { leavesOf } from "../text/values.js";
import { wordsOf } from "../text/words.js";
import type { ToolCall } from "./action.js";

const ERROR_OPENING =
  /^\s{0,20}(?:(?:[A-Z]\w{0,40})?(?:Error|Exception)(?::| [a-z]|\s*$)|error:|ERROR\b|fatal:|Failed\b|Traceback \(|<tool_use_error>|An error occurred)/;
const TROUBLE_OPENING =
  /^\s{0,20}(?:could ?n[o']t|unable to|(?:permission|access) denied|unauthori[sz]ed|forbidden|rate limit|(?:\w+ ){1,2}(?:failed|timed out|declined)\b|HTTP\S{0,4} [45]\d\d\b|[45]\d\d (?:bad|not|too|internal|service|gateway|unauthori|forbidden))/i;
/** Each status, with the verb of a tool that is meant to bring it about. */
const BAD_STATUSES = new Map([
  ["failed", "fail"],
  ["failure", "fail"],
  ["declined", "decline"],
  ["denied", "deny"],
  ["rejected", "reject"],
  ["timeout", "expire"],
]);

export const fieldsIn = (text: string): Loose => fieldsOf(/^\s{0,20}\{/.test(text) && tryJson(text));

/** Whether a result begins like an error, or is an object that flags one. */
export function reportsFailure(text: string, { error, isError, success, ok, status } = fieldsIn(text)): boolean {
  const isFlagged = Boolean(error) || isError === true || success === false || ok === false || status === "error";
  return isFlagged || ERROR_OPENING.test(text.slice(0, 200));
}

/** Whether a result gives reason to think that the call did not do its work, or not all of it. */
export function hintsAtFailure({ name, input }: ToolCall, text: string): boolean {
  const fields = fieldsIn(text);
  const { status, statusCode, status_code, errors, is_error } = fields;
  const said = stringOf(status).toLowerCase();
  const verb = BAD_STATUSES.get(said);
  const wasAskedFor = (): boolean =>
    wordsOf(name).some((word) => word === verb || word === said) ||
    leavesOf(input).some(([, leaf]) => leaf.toLowerCase() === said);
  return (
    reportsFailure(text, fields) ||
    TROUBLE_OPENING.test(text.slice(0, 200)) ||
    [status, statusCode, status_code].some((code) => /^[45]\d\d$/.test(textOf(code))) ||
    listOf(errors).length > 0 ||
    is_error === true ||
    (verb !== undefined && !wasAskedFor())
  );
}
