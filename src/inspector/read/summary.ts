import { groupBy } from "../../core/model/collections.js";
import { FORCES, isInForce, JUDGED, KINDS } from "../../core/model/item.js";
import { levelOfSet } from "../../core/reads/explain.js";
import { obstaclesIn } from "../../core/reads/obstacles.js";
import type { Kind } from "../../index.js";
import { roleOf } from "../present/names.js";
import { differencesOf, ON_PAGE } from "../present/spelling.js";
import { clipValue, count } from "../present/text.js";
import { CARD_TEXT, cardOf, portionOf, ruleTermsOf, wholeCardOf } from "./cards.js";
import { troubleAt } from "./members.js";
import { proposalOf } from "./proposal.js";
import type { Archive, Facts, Source } from "./source.js";

export type LedgerSummary = Awaited<ReturnType<typeof ledgerSummaryOf>>;

/** The work that waits for a review, under each rule that has changed, with the words that it was done under. */
function reviewsOf(source: Source) {
  const pairs = source.overview.review.flatMap(({ id, rules }) => rules.map((rule) => ({ id, rule, rules })));
  return portionOf(source, [...groupBy(pairs, ({ rule }) => rule)], ([id, under]) => {
    const [rule, ...work] = [{ id }, ...under].map((each) => source.get(each.id) as Facts);
    const since = work.reduce((least, each) => Math.min(least, each.underRules ?? each.provenance.seq), Infinity);
    const versions = source.versions(id);
    // A transcript is one transaction, so its work is under a rule that came with it.
    const cameLater = rule.kind === "instruction" && versions[0].provenance.seq > work[0].provenance.seq;
    // Words get their item only when they are corrected, and its first version is what had been said.
    const was = versions.findLast(({ provenance }) => provenance.seq <= since) ?? (cameLater ? undefined : versions[0]);
    return {
      ...wholeCardOf(source, rule),
      /** Absent for a rule that is new. */
      differences: was && differencesOf(was, rule),
      work: portionOf(source, under, ({ id, rules }) => ({ ...cardOf(source, id), otherRules: rules.length - 1 })),
    };
  });
}

/** What binds the work, and what waits for someone. */
export async function ledgerSummaryOf(source: Source, archive: Archive) {
  const { overview } = source;
  const facts = (id: string) => source.get(id) as Facts;
  const card = (item: Facts | string) => cardOf(source, item);
  const whole = (item: Facts | string) => wholeCardOf(source, item);
  const troubled = (id: string) => troubleAt(source, id);
  const some = <T, Shown>(all: readonly T[], show: (value: T) => Shown) => portionOf(source, all, show);
  const inForce = (kind: Kind) => source.items({ kind }).filter(isInForce);
  const binding = inForce("instruction").filter(
    ({ id, scope }) => !(scope.session && source.enforcement?.(id).hasEnded),
  );
  // The list is cut short, and a `may` must never push a `must` out of sight.
  const rules = FORCES.flatMap((wanted) => binding.filter(({ force }) => force === wanted));
  const unconfirmed = rules.filter(({ status, heard }) => heard || status === "unverified");
  const isJudged = (id: string) =>
    source.grounds(id).some((set) => set.some((cause) => cause.inferred?.rule === JUDGED && levelOfSet([cause]) === 0));
  // One that is disputed only by a conflict is on the conflict's card.
  const disputed = source.items({ status: "disputed" }).filter(({ disputes }) => disputes);
  const expiries = (isLive: boolean) =>
    overview.attempts.flatMap((each) => (each.live === isLive ? each.expiresAt : []));
  const approved = overview.awaiting.filter((each) => each.approved);
  const inbox = {
    proposals: some(overview.proposals, (proposal) => proposalOf(source, proposal)),
    inDoubt: some(overview.inDoubt, (id) => ({ ...troubled(id), error: facts(id).error, key: source.key(id) })),
    stale: some(overview.stale, troubled),
    conflicts: some(overview.conflicts, ({ about, items }) => {
      return { id: items[0], about, sides: items.map((id) => ({ ...whole(id), data: ON_PAGE.data(facts(id).data) })) };
    }),
    questions: some(overview.questions, card),
    // A model may have reworded a heard rule, so the person confirms it with both wordings before them.
    unconfirmed: some(unconfirmed, (rule) => ({
      ...whole(rule),
      was: rule.heard && source.versions(rule.id).at(-2)?.text,
    })),
    disputed: some(disputed, (each) => ({ ...whole(each), disputes: each.disputes ?? [] })),
    failed: some(overview.failed, (failure) => {
      const item = source.get(failure.id);
      return { ...failure, card: item && card(item), approval: item?.approval };
    }),
    warnings: some(overview.warnings, ({ id, message }) => ({
      ...card(id),
      message,
      hasProbe: Boolean(facts(id).probe),
    })),
  };
  const obstacles = [
    ...(overview.unfinishedRewind ? ["a rewind has not finished"] : []),
    ...obstaclesIn(overview).map(({ ids, one, many }) => count(ids.length, one, many)),
  ];
  const caveats = [
    [overview.failed, "step has failed", "steps have failed"],
    [disputed, "item is disputed", "items are disputed"],
    [overview.proposals, "proposal waits", "proposals wait"],
    [overview.questions, "question is open", "questions are open"],
  ] as const;
  const summary = {
    ...inbox,
    seq: overview.seq,
    counts: overview.counts,
    budgets: overview.budgets,
    size: source.count(),
    waiting: Object.values(inbox).reduce((sum, { total }) => sum + total, approved.length),
    /** Whether a host, an adapter or a transcript recorded some of the first items, or of the last. */
    isRun: [false, true].some((newestFirst) => source.items({ limit: 50, newestFirst }).some(roleOf)),
    /** What keeps the work from being complete, in a few words each. */
    obstacles,
    /** Nothing on record does, and only a look outside can tell whether anything else does. */
    needsLook: obstacles.length === 0 && source.restsOnOutside(),
    /** What `complete()` lets pass, and a person who reads "Complete" would not expect to find. */
    caveats: caveats.flatMap(([{ length }, one, many]) => (length > 0 ? count(length, one, many) : [])),
    kinds: KINDS.map((kind) => ({ kind, count: source.count({ kind }) })).filter(({ count }) => count > 0),
    hubs: source.hubs().map(card),
    rules: some(rules, (rule) => ({ ...whole(rule), ...ruleTermsOf(source, rule) })),
    criteria: some(inForce("criterion"), card),
    agenda: some(overview.agenda, ({ id, ready }) => ({ ...troubled(id), ready })),
    reviews: reviewsOf(source),
    toReview: overview.review.length,
    judged: some([...overview.agenda.map(({ id }) => id), ...overview.stale].filter(isJudged), troubled),
    unread: some(overview.unread, (id) => {
      const { result } = facts(id);
      return { ...card(id), substance: result === undefined ? undefined : clipValue(result, CARD_TEXT) };
    }),
    /** When a lease last lapsed, and when the next running effect falls into doubt, which no write announces. */
    lapsedAt: expiries(false).sort().at(-1),
    lapsesAt: expiries(true).sort().at(0),
  };
  // This comes last, since a live source is good only until the next `await`.
  const asked = some(approved, async (each) => ({ ...each, ...(await archive.request(each.proposal)) }));
  return { ...summary, approved: { ...asked, shown: await Promise.all(asked.shown) } };
}
