import { equalWithin, meets, type Scope } from "../model/scope.js";
import { type ItemRecord, isPresent, wasPresent } from "../state/record.js";
import type { View } from "../state/view.js";

/** Work that was done under rules which have changed since, and that nobody has looked at again. */
export interface ReviewEntry {
  readonly id: string;
  readonly rules: readonly string[];
}

/** Whether a rule asks the same of work in a scope as it did at a position. */
function isAsItWas(view: View, rule: number, seq: number, scope?: Scope): boolean {
  const [then, now] = [view.records.versionAt(rule, seq), view.records.get(rule)];
  if (!isPresent(now) || !wasPresent(now, seq)) return isPresent(now) === wasPresent(now, seq);
  return then?.meaning === now.meaning && equalWithin(then.scope, now.scope, scope);
}

function callsForReview(view: View, rule: number, { underRules = 0, scope }: ItemRecord): boolean {
  const [then, now] = [view.records.versionAt(rule, underRules), view.records.get(rule)];
  if (!then || !wasPresent(now, underRules) || !meets(then.scope, scope)) return false;
  // Dropping a rule that was only heard says that it never was one.
  if (now.heard && !isPresent(now) && now.supersededBy === undefined) return false;
  const reviewedAt = view.tables.reviews.get(view.id(rule))?.seq ?? 0;
  return (
    !isAsItWas(view, rule, underRules, scope) && !(reviewedAt > underRules && isAsItWas(view, rule, reviewedAt, scope))
  );
}

/** Work with evidence of relying on a rule is reopened or stale instead, and is not listed twice. */
export function review(view: View): ReviewEntry[] {
  const work = view.columns.underRules.where(1);
  if (work.length === 0) return [];
  const changed = view.ofKind("instruction").filter((rule) => {
    const { version, turns, accepted } = view.records.get(rule);
    return version > 1 || turns || accepted;
  });
  return work.flatMap((node) => {
    if (changed.length === 0 || view.engine.level(node) === 0 || view.columns.stale.values[node]) return [];
    const record = view.records.get(node);
    if (record.effect?.replacedBy !== undefined) return [];
    const rules = changed.filter((rule) => callsForReview(view, rule, record));
    return rules.length > 0 ? [{ id: view.id(node), rules: rules.map((rule) => view.id(rule)) }] : [];
  });
}
