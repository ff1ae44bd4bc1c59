import type { Item, Json } from "../../../index.js";
import { fieldsOf, textOf } from "../../../session/loose.js";
import { leavesOf } from "../../../session/text/values.js";
import { asWritten } from "../../../session/text/wording.js";

/** How well a call's arguments name an effect: -1 where one of them names something else. */
function scoreOf(input: Json, effect: Item): number {
  const done = fieldsOf(effect.input);
  const [result, given] = [textOf(effect.result), JSON.stringify(effect.input ?? "")];
  let score = 0;
  for (const [field, value] of leavesOf(input)) {
    const isReference = /^\S*\d\S*$/.test(value) && (value.length > 2 || /id|ref|number|code/i.test(field));
    const own = done[field];
    if (own !== undefined && typeof own !== "object" && String(own).toLowerCase() !== value.toLowerCase()) return -1;
    if (asWritten(value, given)) score += 1;
    else if (asWritten(value, result)) score += 2;
    else if (isReference) return -1;
  }
  return score;
}

/** The one effect that a call of its undoing tool names. A guess could call undone what still stands, so none is made. */
export function undoneBy(input: Json, effects: readonly Item[]): Item | undefined {
  const least = leavesOf(input).length > 0 ? 1 : 0;
  const scores = effects.map((effect) => scoreOf(input, effect));
  const best = scores.reduce((a, b) => Math.max(a, b), least);
  const named = effects.filter((_, at) => scores[at] === best);
  return named.length === 1 ? named[0] : undefined;
}
