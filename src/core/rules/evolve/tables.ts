import { defined } from "../../model/json.js";
import { triageKey } from "../../state/tables.js";
import type { WorkEvolvers } from "./evolvers.js";
import { closeProposal, proposed } from "./proposals.js";
import { erased } from "./redacted.js";

/** Adds as a person would, so that 0.1 and 0.2 fit under a cap of 0.3. */
export function addAmounts(a: number, b: number): number {
  return Number((a + b).toPrecision(15));
}

/** The events about the ledger's work, which change only its tables. */
export const TABLES: WorkEvolvers = {
  proposed,
  approved: closeProposal,
  declined: closeProposal,
  withdrawn: closeProposal,
  erased,
  budgeted({ name, limit, authority }, draft) {
    const spent = draft.view.tables.budgets.get(name)?.spent ?? 0;
    draft.setRow("budgets", name, { spent, limit, authority, cappedAt: draft.stamp.seq });
  },
  spent({ name, amount }, draft) {
    const old = draft.view.tables.budgets.get(name);
    draft.setRow("budgets", name, { ...old, spent: addAmounts(old?.spent ?? 0, amount) });
  },
  leased({ name, fence, untilMs, step }, draft) {
    const { actor, time } = draft.stamp;
    const [old, renewedMs] = [draft.view.tables.leases.get(name), Date.parse(time)];
    const renewed = old?.fence === fence ? old : undefined;
    const [holder, authority, sinceMs] = [actor.name, actor.authority, renewed?.sinceMs ?? renewedMs];
    step ??= renewed?.step;
    draft.setRow("leases", name, { fence, holder, authority, sinceMs, renewedMs, untilMs, step });
  },
  shortened({ name, untilMs }, draft) {
    const old = draft.view.tables.leases.get(name);
    draft.setRow("leases", name, old && { ...old, renewedMs: Date.parse(draft.stamp.time), untilMs });
  },
  released: ({ name }, draft) => draft.setRow("leases", name, undefined),
  finished({ name, error, answers, blocking, scope }, draft) {
    const attempts = (draft.view.tables.failures.get(name)?.attempts ?? 0) + 1;
    const failure =
      error === undefined ? undefined : { error, time: draft.stamp.time, attempts, answers, blocking, scope };
    draft.setRow("waits", name, undefined);
    draft.setRow("leases", name, undefined);
    draft.setRow("failures", name, failure);
  },
  awaited({ name, fence, on }, draft) {
    const old = draft.view.tables.waits.get(name);
    draft.setRow("waits", name, { fence, on: [...(old?.fence === fence ? old.on : []), on] });
  },
  reviewed: ({ name, seq }, draft) => draft.setRow("reviews", name, { seq }),
  triaged({ name, seq, session, upTo }, draft) {
    draft.setRow("triages", triageKey(name, session), { seq, upTo });
    if (upTo === undefined && !draft.view.tables.newRules.has(name)) draft.setRow("newRules", name, {});
  },
  reached: ({ name }, draft) => draft.setRow("newRules", name, { seq: draft.stamp.seq, size: draft.firstNew }),
  checked: ({ name, seq, behind }, draft) => draft.setRow("checks", name, { seq, at: draft.stamp.seq, behind }),
  received: ({ name, seq, ticket }, draft) =>
    draft.setRow("slices", name, { seq, ticket, acceptedAt: draft.stamp.seq }),
  merged: ({ name, seq }, draft) => draft.setRow("merges", name, { seq }),
  sighted: ({ name, warning, widened, modes }, draft) =>
    draft.setRow("probes", name, defined({ warning, widened, modes })),
  bookmarked: ({ name, value }, draft) => draft.setRow("bookmarks", name, value === null ? undefined : { value }),
};
