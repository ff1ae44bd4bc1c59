import * as z from "zod";
import { appendTo, ascending } from "../../model/collections.js";
import * as field from "../../model/fields.js";
import { frozen } from "../../model/json.js";
import { optionsOf, parse } from "../../model/parse.js";
import { maskCredentials } from "../../platform/credentials.js";
import { Audience, type Recipient } from "../../reads/audience.js";
import type { View } from "../../state/view.js";
import { entry, HEADINGS, page } from "./entry.js";
import {
  isMarked,
  isWithdrawnWork,
  markOf,
  type Outdated,
  oldWording,
  quotedAs,
  uncovered,
  versionOfOtherForce,
} from "./outdated.js";
import { type RequiredNodes, required, requiredLine, shownOf } from "./required.js";
import { type SummarySpan, squeeze, WordFinder } from "./words.js";

/** What a summary lost. The lists hold ids. */
export interface BoundaryCheck {
  readonly ok: boolean;
  /** Items that a summary must have word for word, and lacks. */
  readonly missing: readonly string[];
  /** Items whose outdated wording is still in the summary. */
  readonly stale: readonly string[];
}

const request = z.lazy(() =>
  z.strictObject({ text: field.text, scope: field.scope.optional(), session: field.id.optional() }),
);

interface Examined {
  readonly fixed: RequiredNodes;
  /** All the nodes in `fixed`. */
  readonly binding: ReadonlySet<number>;
  readonly missing: ReadonlySet<number>;
  readonly outdated: readonly Outdated[];
}

function examine(view: View, text: string, audience: Audience): Examined {
  const words = new WordFinder(text);
  const fixed = required(view, audience);
  const binding = new Set(Object.values(fixed).flat());
  const old = oldWording(view, words, audience.scope).filter(({ node }) => audience.sees(node));
  const unmarked = old.filter(({ span }) => !isMarked(text, span));
  const outdated = uncovered(view, words, unmarked, binding);
  const struck = new Map<number, SummarySpan[]>();
  for (const { node, span } of old) {
    if (isMarked(text, span, view.id(node))) appendTo(struck, node, span);
  }

  // Words do not state a rule where they are marked as outdated, or labelled with a force that it no longer has.
  const missing = new Set<number>();
  for (const node of binding) {
    const wording = quotedAs(view.records.get(node));
    if (squeeze(wording)) missing.add(node);
    for (const span of [...new Set([wording, maskCredentials(wording)])].flatMap((each) => words.find(each))) {
      const isStruck = struck.get(node)?.some(([from, to]) => from <= span[0] && span[1] <= to);
      if (isStruck || isMarked(text, span, view.id(node))) continue;
      const version = versionOfOtherForce(view, node, text, span);
      if (version === undefined) missing.delete(node);
      else if (!isMarked(text, span)) outdated.push({ node, version, span });
    }
  }
  return { fixed, binding, missing, outdated };
}

function mark(view: View, text: string, outdated: readonly Outdated[]): string {
  let marked = "";
  let copied = 0;
  for (const each of outdated.toSorted((a, b) => a.span[1] - b.span[1])) {
    marked += text.slice(copied, each.span[1]) + markOf(view, each);
    copied = each.span[1];
  }
  return marked + text.slice(copied);
}

export function checkBoundary(view: View, text: string, options: Recipient = {}): BoundaryCheck {
  const audience = new Audience(view, parse(request, { ...optionsOf("checkBoundary", options), text }, "the summary"));
  const { missing, outdated } = examine(view, text, audience);
  const ids = (nodes: Iterable<number>): string[] => ascending(nodes).map((node) => view.id(node));
  const stale = ids(outdated.map(({ node }) => node));
  return frozen({ ok: missing.size + stale.length === 0, missing: ids(missing), stale });
}

export function patchSummary(view: View, text: string, options: Recipient = {}): string {
  const audience = new Audience(view, parse(request, { ...optionsOf("patchSummary", options), text }, "the summary"));
  const found = examine(view, text, audience);
  const { fixed, binding, outdated } = found;
  const marked = mark(view, text, outdated);
  // The rule "Ship to the EU" seemed present while the old "Ship to the EU and the US" was not marked, so look again.
  const { missing } = marked === text ? found : examine(view, marked, audience);
  const corrected = [...new Set(outdated.map(({ node }) => node))].filter(
    (node) => !binding.has(node) && !isWithdrawnWork(view, node),
  );
  const added = page([
    ...(Object.keys(fixed) as (keyof RequiredNodes)[]).map((name) => {
      const lines = fixed[name].flatMap((node) => (missing.has(node) ? requiredLine(view, audience, name, node) : []));
      // The summary may hold other rules, so these are not the only ones.
      return [name === "rules" ? "## Rules that still bind you" : HEADINGS[name], lines] as const;
    }),
    ["## In place of what is outdated", corrected.map((node) => entry(shownOf(view, audience, node)))],
  ]);
  if (!added) return marked;
  const gap = marked && (marked.endsWith("\n") ? "\n" : "\n\n");
  // The reason for a dispute can quote old wording.
  return marked + gap + mark(view, added, examine(view, added, audience).outdated);
}
