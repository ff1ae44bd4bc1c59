import type { Kind } from "../../index.js";
import { FORCES, isWithdrawn, KINDS } from "../../model/item.js";
import { type Card, canReaffirm, cardAt, cardOf, levelOfSet, type Member, setsOf, some } from "./cards.js";
import { proposalOf } from "./proposal.js";
import type { Facts, Source } from "./source.js";

export type Summary = ReturnType<typeof summaryOf>;

/** An item and, if none of its sets stands, the first member at fault. */
function withCause(source: Source, id: string): Card & { cause?: Member; canReaffirm: boolean } {
  const sets = setsOf(source, id);
  const members = sets.flat();
  const suspects = sets.some((set) => levelOfSet(set) > 0) ? [] : members;
  const cause = suspects.find(({ state }) => state === "changed") ?? suspects.find(({ state }) => state === "out");
  return { ...cardAt(source, id), cause, canReaffirm: sets.length === 1 && canReaffirm(members) };
}

/** What binds the work, and what waits for someone. */
export function summaryOf(source: Source) {
  const { listings, overview } = source;
  const card = (id: string) => cardAt(source, id);
  const ofKind = (wanted: Kind) => listings.filter(({ kind }) => kind === wanted);
  const inForce = (kind: Kind) =>
    ofKind(kind)
      .map(({ id }) => source.get(id) as Facts)
      .filter(({ status }) => !isWithdrawn(status));
  const rules = inForce("instruction");
  const busiest = listings.filter(({ pins }) => pins > 1).sort((a, b) => b.pins - a.pins);
  return {
    seq: overview.seq,
    size: listings.length,
    counts: overview.counts,
    kinds: KINDS.map((kind) => ({ kind, count: ofKind(kind).length })).filter(({ count }) => count > 0),
    hubs: busiest.slice(0, 8).map(({ id }) => card(id)),
    // The list is cut short, and a `may` must never push a `must` out of sight.
    rules: some(
      FORCES.flatMap((wanted) => rules.filter(({ force }) => force === wanted)),
      cardOf,
    ),
    criteria: some(inForce("criterion"), ({ id }) => card(id)),
    agenda: some(overview.agenda, (entry) => ({ ...entry, ...withCause(source, entry.id) })),
    proposals: some(overview.proposals, (proposal) => proposalOf(source, proposal)),
    inDoubt: some(overview.inDoubt, (id) => ({ ...withCause(source, id), error: source.get(id)?.error })),
    stale: some(overview.stale, (id) => withCause(source, id)),
    questions: some(overview.questions, card),
    failed: some(overview.failed, (failure) => failure),
    budgets: overview.budgets,
  };
}
