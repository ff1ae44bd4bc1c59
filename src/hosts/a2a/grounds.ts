import type { Command, Item, Json, Ledger, Slice } from "../../index.js";
import { isWithdrawn } from "../../model/item.js";
import { meets } from "../../model/scope.js";
import { ANSWER } from "./extension.js";

/**
 * Accepts a slice, and returns the ids that it holds.
 * A merge reopens the work that was done under an older `must`, edge or no edge. So that work is reopened here too:
 * otherwise its steps would be reused for ever, and no second try could mend it.
 */
export async function acceptSlice(ledger: Ledger, slice: Slice): Promise<Set<string>> {
  const musts = ledger
    .items({ kind: "instruction" })
    .filter(({ accepted, force, status }) => accepted && force === "must" && !isWithdrawn(status));
  const { changed, review } = await ledger.accept(slice);
  const outdated = musts.filter(({ id, version }) => {
    const rule = ledger.get(id) as Item;
    return rule.version !== version || isWithdrawn(rule.status);
  });
  const commands = review.flatMap((id): Command[] => {
    const { scope, supports, accepted } = ledger.get(id) as Item;
    const pins = outdated.filter((rule) => meets(rule.scope, scope)).map(({ id, version }) => ({ id, version }));
    if (accepted || pins.length === 0) return [];
    return [{ op: "revise", id, supports: (supports.length > 0 ? supports : [[]]).map((set) => [...set, ...pins]) }];
  });
  if (commands.length > 0) await ledger.apply(commands);
  return new Set(changed.map(({ id }) => id));
}

/** The answer sums up the slice and all the work, so it holds only while they do. */
export async function recordAnswer(
  ledger: Ledger,
  answer: Json | undefined,
  given: ReadonlySet<string>,
): Promise<void> {
  const reliesOn = ledger
    .items()
    .filter(({ id, accepted }) => (accepted ? given.has(id) : id !== ANSWER))
    .filter(({ status }) => !isWithdrawn(status) && status !== "gone")
    .map(({ id, version }) => ({ id, version }));
  const content = typeof answer === "string" ? { text: answer } : { text: "", data: answer };
  await ledger.apply([
    { op: "put", id: ANSWER, kind: "artifact", ...content },
    // The same answer on other grounds is a repeat, which would keep the old ones.
    { op: "revise", id: ANSWER, reliesOn },
  ]);
}
