import type { Transaction } from "./commands.js";
import { evaluate } from "./levels.js";
import { grounds, supportsFirst } from "./order.js";
import { covers, points } from "./scopes.js";
import { type Entry, find, present, type State } from "./state.js";

const isMust = (entry?: Entry) => entry !== undefined && !entry.out && present(entry).force === "must";

/** Whether `rule` binds `work` at some point where it did not before. */
function newlyReaches(rule: Entry, was: Entry | undefined, work: Entry): boolean {
  const [now, then, region] = [rule, was ?? rule, work].map((entry) => present(entry).scope);
  const boundBefore = (point) => isMust(was) && covers(then, point);
  return points(now, then, region).some((point) => covers(region, point) && covers(now, point) && !boundBefore(point));
}

function underReview(before: State, { state, successors }: Transaction, work: Entry): boolean {
  if (!before.has(work.id) || !["decision", "artifact"].includes(work.kind)) return false;
  const rules = [...state.values()].filter((rule) => isMust(rule) && !successors.has(rule.id));
  return rules.some((rule) => newlyReaches(rule, before.get(rule.id), work) && !grounds(state, work.id).has(rule.id));
}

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
    review: ids.filter((id) => now.get(id).status === "valid" && underReview(before, tx, find(after, id))),
  };
}
