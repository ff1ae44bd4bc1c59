import type { Item, Json } from "../index.js";
import type { ToolCall } from "./action.js";
import { fieldsOf, textOf } from "./loose.js";
import type { Session } from "./session.js";
import { leavesOf } from "./text/values.js";
import { asWritten } from "./text/wording.js";
import { wordsOf } from "./text/words.js";

const UNDOING = new Set("cancel undo refund delete remove revoke void release revert unsubscribe".split(" "));

/** Whether a tool's name says that it takes something back. */
export const isUndoing = (tool: string): boolean => wordsOf(tool).some((word) => UNDOING.has(word));

const isReference = (field: string, value: string): boolean =>
  /^\S*\d\S*$/.test(value) && (value.length > 2 || /id|ref|number|code/i.test(field));

/** How well a call's arguments name an effect: -1 where one of them names something else. */
function scoreOf(input: Json, effect: Item): number {
  const done = fieldsOf(effect.input);
  const [result, given] = [textOf(effect.result), JSON.stringify(effect.input ?? "")];
  let score = 0;
  for (const [field, value] of leavesOf(input)) {
    const own = done[field];
    if (own !== undefined && typeof own !== "object" && String(own).toLowerCase() !== value.toLowerCase()) return -1;
    if (asWritten(value, given)) score += 1;
    else if (asWritten(value, result)) score += 2;
    else if (isReference(field, value)) return -1;
  }
  return score;
}

/** Whether a call has a reference that only an effect's result gave. */
function citesResultOf(input: Json, effect: Item): boolean {
  const [result, given] = [textOf(effect.result), JSON.stringify(effect.input ?? "")];
  return leavesOf(input).some(
    ([field, value]) => isReference(field, value) && asWritten(value, result) && !asWritten(value, given),
  );
}

/** The one effect that a call of its undoing tool names. A guess could call undone what still stands, so none is made. */
export function undoneBy(input: Json, effects: readonly Item[]): Item | undefined {
  const least = leavesOf(input).length > 0 ? 1 : 0;
  const scores = effects.map((effect) => scoreOf(input, effect));
  const best = scores.reduce((a, b) => Math.max(a, b), least);
  const named = effects.filter((_, at) => scores[at] === best);
  return named.length === 1 ? named[0] : undefined;
}

/** Whether a call shows some sign of being about an effect. `undo` is the tool that was declared to undo it. */
export function mayUndo({ name, input }: ToolCall, effect: Item, undo?: string): boolean {
  if (citesResultOf(input, effect)) return true;
  // Where the effect returned no reference, the call's may have come from a lookup.
  if (scoreOf(input, effect) < 0 && /\d/.test(textOf(effect.result))) return false;
  if (undo !== undefined) return name === undo;
  const own = new Set(leavesOf(effect.input ?? null).map(([, value]) => value));
  return isUndoing(name) || leavesOf(input).some(([, value]) => value.length > 2 && own.has(value));
}

/** In a chat, what a correction reopened is of no more use once all that was made of it has been undone. */
export async function tidyAfter(session: Session, undone: Item): Promise<void> {
  const { ledger } = session;
  const spent = undone.supports
    .flat()
    .map(({ id }) => ledger.get(id) as Item)
    .filter((item) => item.status === "reopened" && item.authority === "tool" && item.session === session.name)
    .filter(({ id }) => !ledger.dependents(id).some((each) => ledger.get(each)?.stale));
  const reason = "What was made of it has been undone";
  if (spent.length > 0 && session.scope?.conversation)
    await ledger.apply(spent.flatMap(({ id }) => [{ op: "retract", id, reason }, session.passingOver(id)]));
}
