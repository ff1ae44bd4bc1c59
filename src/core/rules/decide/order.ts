import { refuse } from "../../model/errors.js";
import type { Kind } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import type { View } from "../../state/view.js";
import type { Deciding } from "./context.js";

const isGoal = (kind: Kind): boolean => kind === "criterion" || kind === "question";
const LONGEST_RING = 8;

/** The ids on a ring that can be reached from an item, with the first repeated last. No ring begins in `cleared`. */
function ringFrom(view: View, start: string, cleared: Set<string>): string[] | undefined {
  const path = new Set<string>();
  const stack: { id: string; left: string[] }[] = [];
  const enter = (id: string): void => {
    path.add(id);
    stack.push({ id, left: [...(view.records.get(view.node(id)).after ?? [])] });
  };
  enter(start);
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.left.pop();
    if (next === undefined) {
      stack.pop();
      path.delete(top.id);
      cleared.add(top.id);
    } else if (path.has(next)) return [...path, next].slice([...path].indexOf(next));
    else if (!cleared.has(next)) enter(next);
  }
  return undefined;
}

/** By draft, so that a transaction which orders a long plan walks it once. */
const clearedIn = new WeakMap<object, Set<string>>();

/** A predecessor may be recorded later in the transaction, so all but the item's own kind is checked at its end. */
export function checkOrder(context: Deciding, id: string, kind: Kind, after?: readonly string[]): void {
  if (!after?.length) return;
  if (!isGoal(kind))
    refuse("invalid", `Only a criterion or a question comes "after" others, and ${quote(id)} is neither.`);
  const { view, draft } = context;
  context.atEnd(() => {
    const stranger = after.find((other) => !isGoal(view.kind(view.node(other))));
    if (stranger !== undefined) {
      refuse("invalid", `${quote(id)} comes after ${quote(stranger)}, which is neither a criterion nor a question.`);
    }
    const cleared = clearedIn.get(draft) ?? new Set();
    clearedIn.set(draft, cleared);
    const ring = ringFrom(view, id, cleared)?.map(quote);
    if (!ring) return;
    const shown = ring.length > LONGEST_RING ? [...ring.slice(0, LONGEST_RING - 2), "…", ring[0]] : ring;
    refuse("invalid", `The order would be a ring: ${shown.join(" after ")}.`);
  });
}
