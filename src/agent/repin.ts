import type { Pin } from "../core/model/item.js";
import type { Command, Item } from "../index.js";

/** Gives a recorded item other pins in each of its sets. Nobody has looked at it, so all else stays as it is. */
export function repin(
  { id, supports, selections = [], authority }: Item,
  change: (set: readonly Pin[]) => Pin[],
): Extract<Command, { op: "revise" }> {
  const sets = (supports.length > 0 ? supports : [[]]).map((set, at) => [
    ...change(set),
    ...selections.filter((selection) => selection.set === at),
  ]);
  return { op: "revise", id, supports: sets, material: false, ...(authority === "tool" && { authority }) };
}
