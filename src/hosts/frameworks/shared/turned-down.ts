// Many tools return a failure, such as `{ error: "No tables left" }`, where others throw. That call is not done.

import { jsonOf, tryJson } from "../../../agent/loose.js";
import type { Outcome } from "../../../agent/outcome.js";
import { LONGEST } from "../../../agent/recorder.js";
import { excerpt } from "../../../agent/text/excerpt.js";
import { type Item, NotPerformed } from "../../../index.js";
import { Reported } from "./outputs.js";

const OPENING = "The tool turned it down: ";

export class TurnedDown extends NotPerformed {}

/** Throws for an effect that is not done: `TurnedDown`, or `Reported` if it may still have happened. */
export function checkOutcome(outcome: Outcome | undefined, output: unknown): void {
  if (outcome === "in-doubt") throw new Reported(output);
  if (outcome === "failed") throw new TurnedDown(OPENING + excerpt(JSON.stringify(jsonOf(output)), LONGEST.result));
}

/** What the tool answered, if it turned this effect down. A retry of the run gets that again. */
export function answerTurningDown(effect: Item | undefined): unknown {
  if (effect?.phase !== "failed" || !effect.error?.startsWith(OPENING)) return undefined;
  const answer = effect.error.slice(OPENING.length);
  return tryJson(answer) ?? answer;
}
