import { type Entry, isAction, isFact, isRule, isWork, latestByName, textsOf, withoutReasons } from "../tasks/entry.js";
import { withGrounds } from "../tasks/truth.js";
import { firstLines } from "../tokens.js";

/**
 * The present state, with nothing outdated in it. When that is too long it keeps, in this order: the rules, the `focus`
 * and what that rests on, the outcome of each action, the facts, and the newest work with its reasons.
 */
export function stateOf(entries: readonly Entry[], maxTokens: number, focus: readonly string[] = []): string[] {
  const latest = latestByName(entries);
  const [rules, facts, work] = [isRule, isFact, isWork].map((fits) => [...latest.values()].filter(fits));
  const whole = textsOf([...rules, ...facts, ...work]);
  if (firstLines(whole, maxTokens).length === whole.length) return whole;
  const needed = [...withGrounds(focus, latest)].flatMap((name) => latest.get(name) ?? []);
  const journal = work.filter(isAction).map(withoutReasons);
  return firstLines([...new Set(textsOf([...rules, ...needed, ...journal, ...facts, ...work.reverse()]))], maxTokens);
}
