// Many tools return a failure, such as `{ error: "No tables left" }`, where others throw. That call is not done.

import { wasCutOff } from "../../../agent/calls/outcome.js";
import { fieldsIn, reportsFailure } from "../../../agent/calls/reports.js";
import { jsonOf, textOf, tryJson } from "../../../agent/loose.js";
import { LONGEST } from "../../../agent/recorder.js";
import { excerpt } from "../../../agent/text/excerpt.js";
import { type Item, NotPerformed } from "../../../index.js";
import { Reported } from "./outputs.js";

const OPENING = "The tool turned it down: ";
/** A field that names something which the call may have made, as in `{ bookingId: 7, error: "No mail was sent" }`. */
const PRODUCT =
  /^(?!request|trace|correlation|error)(?:id|.*(?:_id|Id|ID)|.*(?:[Rr]eference|[Rr]eceipt|[Cc]onfirmation).*)$/;

export class TurnedDown extends NotPerformed {}

/** Throws for an output that flags a failure: `TurnedDown`, or `Reported` if the call may still have happened. */
export function checkOutput(output: unknown): void {
  const answer = jsonOf(output);
  const text = textOf(answer);
  const fields = fieldsIn(text);
  if (fields.success === true || fields.ok === true || !reportsFailure(text, fields)) return;
  const hasProduct = Object.entries(fields).some(([key, value]) => value && PRODUCT.test(key));
  if (hasProduct || wasCutOff(text)) throw new Reported(output);
  throw new TurnedDown(OPENING + excerpt(JSON.stringify(answer), LONGEST.live.result));
}

/** What the tool answered, if it turned this effect down. A retry of the run gets that again. */
export function answerTurningDown(effect: Item | undefined): unknown {
  if (effect?.phase !== "failed" || !effect.error?.startsWith(OPENING)) return undefined;
  const answer = effect.error.slice(OPENING.length);
  return tryJson(answer) ?? answer;
}
