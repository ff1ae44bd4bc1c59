import type { Kind, Proposal } from "../../index.js";
import { isWithdrawn, KINDS } from "../../model/item.js";
import { canReaffirm, cardAt, cardOf, memberOf, some } from "./cards.js";
import { impactOf } from "./impact.js";
import type { Facts, Source } from "./source.js";

export type Summary = ReturnType<typeof summaryOf>;

/** An item, and the first of its members that does not hold. */
function withCause(source: Source, id: string) {
  const sets = source.sets(id);
  const members = sets.flat().map((link) => memberOf(source, link));
  const cause = members.find(({ state }) => state === "changed") ?? members.find(({ state }) => state === "out");
  return { ...cardAt(source, id), cause, canReaffirm: sets.length === 1 && canReaffirm(members) };
}

function proposalOf(source: Source, { commands, whatIf, items: _, ...proposal }: Proposal) {
  const textBefore = (command: object) => ("id" in command ? source.get(command.id as string)?.text : undefined);
  return {
    ...proposal,
    // Whole, since nobody should approve what they cannot read.
    commands: commands.map((command) => ({ command, textBefore: textBefore(command) })),
    impact: whatIf && impactOf(source, whatIf),
  };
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
  const unmet = new Set(overview.unmet);
  const busiest = listings.filter(({ pins }) => pins > 1).sort((a, b) => b.pins - a.pins);
  return {
    seq: overview.seq,
    size: listings.length,
    counts: overview.counts,
    kinds: KINDS.map((kind) => ({ kind, count: ofKind(kind).length })).filter(({ count }) => count > 0),
    hubs: busiest.slice(0, 8).map(({ id }) => card(id)),
    rules: some(inForce("instruction"), cardOf),
    criteria: some(inForce("criterion"), (facts) => ({ ...cardOf(facts), met: !unmet.has(facts.id) })),
    agenda: some(overview.agenda, (entry) => ({ ...entry, ...withCause(source, entry.id) })),
    proposals: some(overview.proposals, (proposal) => proposalOf(source, proposal)),
    inDoubt: some(overview.inDoubt, (id) => ({ ...card(id), error: source.get(id)?.error })),
    stale: some(overview.stale, (id) => withCause(source, id)),
    questions: some(overview.questions, card),
    failed: some(overview.failed, (failure) => failure),
    budgets: overview.budgets,
  };
}
