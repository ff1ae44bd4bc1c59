import { groupBy } from "../../model/collections.js";
import { KINDS, levelOf } from "../../model/item.js";
import type { Scope } from "../../model/scope.js";
import { literal } from "../../model/wording.js";
import { inRepairOrder } from "../../reads/agenda.js";
import { conflictGroups } from "../../reads/conflicts.js";
import { factsOf, inScope } from "../../reads/items.js";
import { budgets, failures, unanswered } from "../../reads/outstanding.js";
import { breakOf } from "../../reads/why.js";
import { namedBy } from "../../rules/evolve/tables.js";
import { listedIn } from "../../rules/review.js";
import { sortedRows } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import { linkLevel } from "../../state/weakness.js";
import { listedBySenders } from "../slice/cut.js";
import type { BriefOptions } from "./brief.js";
import { entry, nameOf } from "./entry.js";
import { quotesOldRule } from "./outdated.js";
import { shownOf } from "./required.js";
import { givenUp, suggested } from "./tried.js";

/** A line that goes in if there is room. Where the whole does not fit, an item's id may. */
export interface Extra {
  readonly whole: string;
  readonly node?: number;
}

export type Part = "budgets" | "changed" | "agenda" | "review" | "next" | "givenUp" | "open" | "done" | "standing";

const MOST_LISTED = 12;
const INSTRUCTION = KINDS.indexOf("instruction");

/** The parts of a brief that can be cut, most important first. Each is made only as far as it is read. */
export function extras(
  view: View,
  { scope, session, include }: Omit<BriefOptions, "scope"> & { readonly scope?: Scope },
  reopened: readonly number[],
  shown: ReadonlySet<number>,
): Record<Part, Iterator<Extra>> {
  const { order, ready } = inRepairOrder(view, reopened);
  const isIncluded = (node: number): boolean => !include || include(factsOf(view, node));
  const isWanted = (node: number): boolean => !shown.has(node) && inScope(view, node, scope) && isIncluded(node);
  const item = (node: number, ...notes: string[]): Extra => ({ node, whole: entry(shownOf(view, node), "", ...notes) });
  const broken = (node: number) =>
    view
      .setsOf(node)
      .flat()
      .filter((link) => linkLevel(view, link) === 0);

  // Outdated wording is never quoted: a model that reads it may go by it.
  function* changed(): Generator<Extra> {
    const told = new Set<number>();
    for (const node of [...order, ...view.columns.stale.where(1).filter((each) => inScope(view, each, scope))]) {
      for (const { member, tag, current, breach } of broken(node)) {
        const status = view.status(member);
        if ((current && status === "reopened") || told.has(member)) continue;
        told.add(member);
        const { id, version, retraction, provenance, supersededBy } = factsOf(view, member);
        const isOut = levelOf(status) === 0 && status !== "reopened";
        const { reason } = retraction ?? breakOf(view, member, tag, node) ?? provenance;
        const by = supersededBy === undefined ? "" : ` by ${nameOf(supersededBy)}`;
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

  const listed = new Map([...listedIn(view, { session })].filter(([node]) => inScope(view, node, scope)));

  function* review(): Generator<Extra> {
    for (const node of listedBySenders(view)) if (isWanted(node)) yield item(node);
    const pairs = [...listed].flatMap(([work, lags]) => lags.map((lag) => ({ work, ...lag })));
    for (const [change, under] of groupBy(pairs, ({ node }) => node)) {
      const { id, kind, status, retraction, provenance } = factsOf(view, change);
      const what = levelOf(status) === 0 && retraction ? `was ${status}` : under[0].had ? "changed" : "came";
      const reason = kind === "instruction" ? undefined : (retraction ?? provenance).reason;
      const named = under
        .slice(0, MOST_LISTED)
        .map(({ work }) => `${nameOf(view.id(work))} ${literal(factsOf(view, work).title)}`);
      const more = under.length > named.length ? ` and ${under.length - named.length} more` : "";
      yield {
        whole: `- Before ${nameOf(id)} ${what}${reason ? ` (${literal(reason)})` : ""}: ${named.join(", ")}${more}.`,
      };
    }
  }

  const questions = new Set(unanswered(view, "question"));

  function* open(): Generator<Extra> {
    for (const node of unanswered(view, "criterion")) {
      if (inScope(view, node, scope)) yield { whole: `- The criterion ${nameOf(view.id(node))} is not met yet.` };
    }
    for (const node of conflictGroups(view).flat()) if (isWanted(node) && view.engine.level(node) > 0) yield item(node);
    for (const node of questions) if (isWanted(node)) yield item(node);
    for (const [id, { commands, needs }] of sortedRows(view.tables.proposals)) {
      const nodes = namedBy(commands).map((each) => view.ids.find(each));
      if (nodes.length > 0 && nodes.every((node) => node !== undefined && !inScope(view, node, scope))) continue;
      const about = namedBy(commands).slice(0, 5).map(nameOf).join(", ");
      yield { whole: `- The proposal ${nameOf(id)} (${about}) waits for ${needs}, and has changed nothing yet.` };
    }
    for (const { id, error } of failures(view)) {
      const node = view.ids.find(id);
      const sort = node !== undefined && view.kind(node) === "effect" ? "effect" : "step";
      if (node === undefined || inScope(view, node, scope))
        yield { whole: `- The ${sort} ${nameOf(id)} failed: ${literal(error)}` };
    }
  }

  function* done(): Generator<Extra> {
    for (const node of view.columns.done.newestWhere(1)) if (isWanted(node)) yield item(node);
  }

  function* standing(): Generator<Extra> {
    const kinds = view.columns.kind.values;
    const isOutdated = quotesOldRule(view, scope);
    for (let node = view.size - 1; node >= 0; node--) {
      // A rule that stands is among the rules already, or applies elsewhere.
      while (node > 0 && kinds[node] === INSTRUCTION) node--;
      const stands =
        !listed.has(node) && view.engine.level(node) > 0 && !view.engine.isFixed(node) && !questions.has(node);
      if (stands && isWanted(node) && !isOutdated(node)) yield item(node);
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
    next: suggested(view, scope),
    givenUp: givenUp(view, scope, isIncluded),
    open: open(),
    done: done(),
    standing: standing(),
  };
}
