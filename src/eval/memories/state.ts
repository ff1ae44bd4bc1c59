import { type Entry, isAction, isFact, isRule, isWork, latestOf, textsOf, withoutReasons } from "../tasks/entry.js";
import { firstLines } from "../tokens.js";

/**
 * The present state in as few lines as say it: rules, the outcome of each action, facts, and then work with its
 * reasons. When that is too long, the oldest work is left out.
 */
export function stateOf(entries: readonly Entry[], maxTokens: number): string[] {
  const current = [...latestOf(entries).values()];
  const [rules, facts, work] = [isRule, isFact, isWork].map((fits) => current.filter(fits));
  const whole = textsOf([...rules, ...facts, ...work]);
  if (firstLines(whole, maxTokens).length === whole.length) return whole;
  const journal = work.filter(isAction).map(withoutReasons);
  return firstLines(textsOf([...rules, ...journal, ...facts, ...work.reverse()]), maxTokens);
}
