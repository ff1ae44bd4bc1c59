import { addIfNew } from "../../core/model/collections.js";
import { type Entry, isWork, latestByName, namesOf, verdictOf, withoutReasons } from "../tasks/entry.js";
import { tokensOf } from "../tokens.js";
import type { Architecture, Memory } from "./memory.js";
import { stateOf } from "./state.js";

const PROJECTION_SHARE = 0.95;

/** An append-only log that all agents share. Any entity's stream can be read by its name. */
function logged(project: (log: readonly Entry[]) => string[]): Memory {
  const log: Entry[] = [];
  let shown: Set<string>;
  return {
    observe: (entry) => log.push(entry),
    context() {
      shown = new Set(project(log));
      return [...shown].join("\n");
    },
    search(name) {
      const text = log.findLast((entry) => entry.name === name)?.text ?? "";
      return addIfNew(shown, text) ? text : "";
    },
  };
}

/** A projection of the present state, with a journal that holds each action's intent and outcome. */
export const eventSourced: Architecture = ({ maxTokens }) =>
  logged((log) => stateOf(log, maxTokens * PROJECTION_SHARE));

/** The same premises and journal, and all the work is done again. */
export const replan: Architecture = ({ maxTokens }) =>
  logged((log) => {
    const verdict = verdictOf(namesOf([...latestByName(log).values()].filter(isWork)));
    const kept = log.filter(({ type }) => type !== "decision").map(withoutReasons);
    return [verdict, ...stateOf(kept, maxTokens * PROJECTION_SHARE - tokensOf(verdict))];
  });
