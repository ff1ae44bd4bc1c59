import { type Entry, isWork, latestByName, namesOf, textsOf, verdictOf, withoutReasons } from "../tasks/entry.js";
import { tokensOf } from "../tokens.js";
import { type LogView, searchedLog } from "./searched-log.js";
import { stateOf } from "./state.js";

const PROJECTION_SHARE = 0.95;

/** Any entity's latest event can be read by its name. */
function byName(log: readonly Entry[], opening: readonly string[]): LogView {
  return { opening, find: (name) => textsOf(log.filter((entry) => entry.name === name).slice(-1)) };
}

/** A projection of the present state, with a journal that holds each action's intent and outcome. */
export const eventSourced = searchedLog((log, maxTokens) => byName(log, stateOf(log, maxTokens * PROJECTION_SHARE)));

/** The same premises and journal, and all the work is done again. */
export const replan = searchedLog((log, maxTokens) => {
  const verdict = verdictOf(namesOf([...latestByName(log).values()].filter(isWork)));
  const kept = log.filter(({ type }) => type !== "decision").map(withoutReasons);
  return byName(log, [verdict, ...stateOf(kept, maxTokens * PROJECTION_SHARE - tokensOf(verdict))]);
});
