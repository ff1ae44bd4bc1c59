import { appendTo } from "../../model/collections.js";
import { isErased, levelOf } from "../../model/item.js";
import { literal } from "../../model/wording.js";
import { maskCredentialsIn } from "../../platform/credentials.js";
import { inRepairOrder } from "../../reads/agenda.js";
import { type Audience, listedFor } from "../../reads/audience.js";
import { conflictGroups } from "../../reads/conflicts.js";
import { factsOf } from "../../reads/items.js";
import { budgets, failures, unanswered } from "../../reads/outstanding.js";
import { breakOf } from "../../reads/why.js";
import { namedBy } from "../../rules/evolve/proposals.js";
import { placeIn } from "../../state/indexes.js";
import { sortedRows } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import { listedBySenders } from "../slice/cut.js";
import type { BriefOptions } from "./brief.js";
import { entry, nameOf } from "./entry.js";
import { quotesOldRule } from "./outdated.js";
import { shownOf } from "./required.js";
import { givenUp, nextSteps, seesFailure } from "./tried.js";

/** A line that goes in if there is room. If an item's line does not fit, its id alone may go in. */
export interface Extra {
  readonly whole: string;
  readonly node?: number;
}

export type BriefPart = "budgets" | "changed" | "agenda" | "review" | "next" | "givenUp" | "open" | "done" | "standing";
export type BriefParts = Record<BriefPart, Iterator<Extra>>;

const MOST_LISTED = 12;

/** Tells the items that `withoutIds` and `withoutOwn` leave out, without reading them. */
export function leftOutBy(view: View, { withoutIds, withoutOwn, session }: BriefOptions): (node: number) => boolean {
  const own = withoutOwn && session !== undefined ? view.inSession(session) : [];
  return (node) => own[placeIn(own, node)] === node || withoutIds?.(view.id(node)) === true;
}

/** The parts of a brief that can be cut, most important first. Each is made only as far as it is read. */
export function extras(
  view: View,
  audience: Audience,
  asked: BriefOptions,
  reopened: readonly number[],
  shown: ReadonlySet<number>,
): BriefParts {
  const { include, withoutOwn } = asked;
  const { scope, session, sees, knows } = audience;
  const { order, ready } = inRepairOrder(view, reopened);
  const isIncluded = (node: number): boolean => sees(node) && (!include || include(factsOf(view, node)));
  const hasWords = (node: number): boolean => view.kind(node) === "effect" || !isErased(view.records.get(node));
  const isWanted = (node: number): boolean => !shown.has(node) && isIncluded(node) && hasWords(node);
  const item = (node: number, ...notes: string[]): Extra => ({
    node,
    whole: entry(shownOf(view, audience, node), "", ...notes),
  });
  const broken = (node: number) =>
    view
      .setsOf(node)
      .flat()
      .filter((link) => view.levelOf(link) === 0 && sees(link.member));

  // Outdated wording is never quoted: a model that reads it may go by it.
  function* changed(): Generator<Extra> {
    const told = new Set<number>();
    for (const node of [...order, ...audience.where(view.columns.stale)]) {
      for (const { member, tag, current, breach } of broken(node)) {
        const status = view.status(member);
        if ((current && status === "reopened") || told.has(member)) continue;
        told.add(member);
        const { id, version, retraction, provenance, supersededBy } = factsOf(view, member);
        const isOut = levelOf(status) === 0 && status !== "reopened";
        const reason = audience.reasonIn(retraction ?? breakOf(view, member, tag, node) ?? provenance);
        const by = supersededBy === undefined || !knows(supersededBy) ? "" : ` by ${nameOf(supersededBy)}`;
        const what = isOut ? `is ${status}${by}` : breach === "added" ? "is new" : `has changed since v${tag}`;
        yield { whole: `- [${nameOf(id)} v${version}] ${what}${reason ? `, because ${literal(reason)}` : ""}` };
        if (!isOut && status !== "reopened" && isWanted(member)) yield item(member);
      }
    }
  }

  function* agenda(): Generator<Extra> {
    for (const [at, node] of order.entries()) {
      if (!isIncluded(node)) continue;
      const causes = [...new Set(broken(node).map(({ member }) => nameOf(view.id(member))))];
      const more = causes.length > 3 ? ` and ${causes.length - 3} more` : "";
      const notes =
        causes.length > 0 ? [`${ready[at] ? "by" : "waits on"} ${causes.slice(0, 3).join(" and ")}${more}`] : [];
      const { authority } = view.records.get(node);
      if (authority === "user" || authority === "system") notes.push(`only ${authority} can repair it`);
      yield shown.has(node)
        ? { whole: `- [${[nameOf(view.id(node)), ...notes].join(", ")}] See above.` }
        : item(node, ...notes);
    }
  }

  const listed = listedFor(view, audience, { session });

  function happening(change: number, had: number | undefined): string {
    const { id, kind, status, retraction, provenance } = factsOf(view, change);
    const what = levelOf(status) === 0 && retraction ? `was ${status}` : had ? "changed" : "came";
    const reason = kind === "instruction" ? undefined : audience.reasonIn(retraction ?? provenance);
    return `${nameOf(id)} ${what}${reason ? ` (${literal(reason)})` : ""}`;
  }

  function* review(): Generator<Extra> {
    for (const node of listedBySenders(view)) if (isWanted(node)) yield item(node);
    const byChange = new Map<number, number[]>();
    for (const [work, lags] of listed) for (const { node } of lags) appendTo(byChange, node, work);
    for (const [change, under] of byChange) {
      const { had } = listed.get(under[0])?.find(({ node }) => node === change) ?? {};
      const named = under
        .slice(0, MOST_LISTED)
        .map((work) => `${nameOf(view.id(work))} ${literal(maskCredentialsIn(factsOf(view, work)).title)}`);
      const more = under.length > named.length ? ` and ${under.length - named.length} more` : "";
      yield { whole: `- Before ${happening(change, had)}: ${named.join(", ")}${more}.` };
    }
  }

  const questions = new Set(unanswered(view, "question"));

  function* open(): Generator<Extra> {
    for (const node of unanswered(view, "criterion")) {
      if (sees(node)) yield { whole: `- The criterion ${nameOf(view.id(node))} is not met yet.` };
    }
    for (const node of conflictGroups(view).flat()) if (isWanted(node) && view.engine.level(node) > 0) yield item(node);
    for (const node of questions) if (isWanted(node)) yield item(node);
    for (const [id, { commands, needs, provenance }] of sortedRows(view.tables.proposals)) {
      const named = namedBy(commands);
      const isElsewhere = commands.some((each) => "scope" in each && each.scope && !audience.covers(each.scope));
      if (isElsewhere || !knows(provenance.source) || (named.length > 0 && !named.some(knows))) continue;
      const about = named.filter(knows).slice(0, 5).map(nameOf).join(", ");
      yield { whole: `- The proposal ${nameOf(id)} (${about}) waits for ${needs}, and has changed nothing yet.` };
    }
    for (const { id, error } of failures(view)) {
      const sort = view.recordOf(id)?.kind === "effect" ? "effect" : "step";
      if (error && seesFailure(view, audience, id))
        yield { whole: `- The ${sort} ${nameOf(id)} failed: ${literal(error)}` };
    }
  }

  const isLeftOut = leftOutBy(view, asked);

  function* done(): Generator<Extra> {
    for (const node of audience.where(view.columns.done, 1, isLeftOut).reverse()) if (isWanted(node)) yield item(node);
  }

  function* standing(): Generator<Extra> {
    const isOutdated = quotesOldRule(view, scope);
    for (const node of audience.candidates(withoutOwn)) {
      // A rule that stands is among the rules already, or applies elsewhere.
      if (view.kind(node) === "instruction" || listed.has(node) || questions.has(node)) continue;
      const stands = view.engine.level(node) > 0 && !view.engine.isFixed(node);
      if (stands && !isLeftOut(node) && isWanted(node) && !isOutdated(node)) yield item(node);
    }
  }

  const money = budgets(view).map(({ name, limit, spent, left }) => ({
    whole: `- ${nameOf(name)}: ${limit === null ? `${spent} spent, no cap` : `${left} left of ${limit}`}`,
  }));
  return {
    budgets: money.values(),
    changed: changed(),
    agenda: agenda(),
    review: review(),
    next: nextSteps(view, audience),
    givenUp: givenUp(view, isIncluded),
    open: open(),
    done: done(),
    standing: standing(),
  };
}
