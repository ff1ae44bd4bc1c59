import type { Transaction } from "./commands.js";
import { evaluate } from "./levels.js";
import { supportsFirst } from "./order.js";
import { listedBy } from "./review.js";
import { find, type State } from "./state.js";

/** Every list of a `Repair`, by comparing the state before a transaction with the state after it. */
export function difference(before: State, tx: Transaction) {
  const { state: after, named } = tx;
  const [was, now] = [evaluate(before), evaluate(after)];
  const ids = [...after.keys()];
  const became = (status: string) =>
    ids.filter((id) => now.get(id).status === status && was.get(id)?.status !== status);
  const lostSet = (id: string) => now.get(id).sets.some((level, set) => level === 0 && was.get(id).sets[set] > 0);
  return {
    changed: ids
      .filter((id) => named.has(id))
      .map((id) => ({ id, version: find(after, id).versions.length, status: now.get(id).status })),
    reopened: supportsFirst(after, became("reopened")).map(({ id }) => id),
    uncertain: became("uncertain"),
    restored: became("valid").filter((id) => before.has(id)),
    preserved: ids.filter((id) => !named.has(id) && lostSet(id) && now.get(id).level > 0 && now.get(id).support > 0),
    effects: ids.filter((id) => now.get(id).stale && !was.get(id)?.stale),
    review: listedBy(tx),
  };
}
