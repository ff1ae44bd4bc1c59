import type { AttemptLease } from "../model/item.js";
import type { View } from "../state/view.js";

/** An effect that has asked for the user's approval, and has not run. */
export interface Awaiting {
  readonly id: string;
  readonly proposal: string;
  /** The user has said yes, and the effect runs when it is next called. */
  readonly approved: boolean;
}

/** The lease of an effect whose phase is `running`. One that came in a slice has none here. */
export function leaseOf(view: View, id: string): AttemptLease | undefined {
  const lease = view.tables.leases.get(id);
  if (!lease) return undefined;
  const [startedAt, expiresAt] = [lease.sinceMs, lease.untilMs].map((ms) => new Date(ms).toISOString());
  return { holder: lease.holder, startedAt, expiresAt, live: lease.untilMs > view.now() };
}

export function attempts(view: View): (AttemptLease & { readonly id: string })[] {
  return view.columns.unsettled.where(1).flatMap((node) => {
    const id = view.id(node);
    const lease = leaseOf(view, id);
    return lease ? [{ id, ...lease }] : [];
  });
}

/** Oldest first. */
export function awaiting(view: View): Awaiting[] {
  const requests = [...view.tables.approvals].sort(([, a], [, b]) => a.askedAt - b.askedAt);
  return requests.flatMap(([proposal, { effect: id, answer, askedAt }]) => {
    const hasBegun = (view.recordOf(id)?.effect?.began ?? 0) > askedAt;
    return answer === "declined" || hasBegun ? [] : [{ id, proposal, approved: answer === "approved" }];
  });
}
