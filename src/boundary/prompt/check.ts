import { freeze } from "immer";
import * as z from "zod";
import * as field from "../../model/fields.js";
import { isWithdrawn } from "../../model/item.js";
import { parse } from "../../model/parse.js";
import { meets, type ScopeInput } from "../../model/scope.js";
import { factsOf } from "../../view/read/items.js";
import type { Version } from "../../view/record.js";
import type { View } from "../../view/view.js";
import { entry, jsonOf, nameOf, page } from "./entry.js";
import { type Required, required, sectionOf } from "./required.js";
import { type Span, squeeze, Words } from "./words.js";

/** What a summary lost. The lists hold ids. */
export interface BoundaryCheck {
  readonly ok: boolean;
  /** Must be there word for word, and is not. */
  readonly missing: readonly string[];
  /** Its outdated wording is still there. */
  readonly stale: readonly string[];
}

interface Outdated {
  readonly node: number;
  readonly version: number;
  readonly span: Span;
}

const MARK = "[OUTDATED:";
/** Shorter wording of an ordinary item turns up by chance. That of a rule counts however short. */
const LEAST_LENGTH = 10;

const request = z.strictObject({ text: field.text, scope: field.scope.optional() });

function wordingOf({ text, data }: Version): string {
  return text.trim() === "" && data !== undefined ? jsonOf(data) : text;
}

function isOut(view: View, node: number): boolean {
  return view.kind(node) !== "effect" && isWithdrawn(view.status(node));
}

function examine(view: View, given: z.input<typeof request>) {
  const { text, scope } = parse(request, given, "the summary");
  const words = new Words(text);
  const fixed = required(view, scope);
  const binding = new Set(Object.values(fixed).flat());
  const present = (node: number): string => wordingOf(view.records.get(node));
  const missing = new Set(
    [...binding].filter((node) => squeeze(present(node)) && words.find(present(node)).length === 0),
  );

  const found: Outdated[] = [];
  for (let node = 0; node < view.size; node++) {
    const record = view.records.get(node);
    const isRule = record.kind === "instruction" || record.kind === "criterion" || record.pinned;
    const old = (view.records.lineage(node)?.versions ?? []).filter((v) => v.meaning !== record.meaning);
    const versions = isOut(view, node) ? [...(view.records.lineage(node)?.versions ?? []), record] : old;
    for (const [wording, { version, scope: where }] of new Map(versions.map((v) => [wordingOf(v), v]))) {
      if (!meets(where, scope) || (!isRule && (wording.length < LEAST_LENGTH || wording === view.id(node)))) continue;
      for (const span of words.find(wording)) {
        if (
          !text
            .slice(span[1], span[1] + 80)
            .trimStart()
            .startsWith(MARK)
        )
          found.push({ node, version, span });
      }
    }
  }
  if (found.length === 0) return { fixed, missing, outdated: found };

  // Old words are not outdated where they are part of what an item says now.
  const live: { node: number; span: Span }[] = [];
  for (let node = 0; node < view.size; node++) {
    if (!isOut(view, node)) for (const span of words.find(present(node))) live.push({ node, span });
  }
  const isCovered = ({ node, span: [start, end] }: Outdated): boolean =>
    live.some(({ node: other, span: [from, to] }) => {
      const vouches =
        other === node || binding.has(other) || view.kind(other) === view.kind(node) || to - from > end - start;
      return from <= start && end <= to && vouches;
    });
  return { fixed, missing, outdated: found.filter((each) => !isCovered(each)) };
}

export function checkBoundary(view: View, text: string, options: { scope?: ScopeInput } = {}): BoundaryCheck {
  const { missing, outdated } = examine(view, { ...options, text });
  const ids = (nodes: Iterable<number>): string[] =>
    [...new Set(nodes)].sort((a, b) => a - b).map((node) => view.id(node));
  const stale = ids(outdated.map(({ node }) => node));
  return freeze({ ok: missing.size + stale.length === 0, missing: ids(missing), stale }, true);
}

export function patchSummary(view: View, text: string, options: { scope?: ScopeInput } = {}): string {
  const { fixed, missing, outdated } = examine(view, { ...options, text });
  let marked = "";
  let copied = 0;
  for (const { node, version, span } of outdated.sort((a, b) => a.span[1] - b.span[1])) {
    marked += `${text.slice(copied, span[1])} ${MARK} ${nameOf(view.id(node))} v${version} no longer holds]`;
    copied = span[1];
  }
  const binding = new Set(Object.values(fixed).flat());
  const corrected = [...new Set(outdated.map(({ node }) => node))].filter(
    (node) => !binding.has(node) && !isOut(view, node),
  );
  const added = page([
    ...(Object.keys(fixed) as (keyof Required)[]).map((name) => {
      const [heading, lines] = sectionOf(
        view,
        name,
        fixed[name].filter((node) => missing.has(node)),
      );
      // The summary may hold other rules, so these are not the only ones.
      return [name === "rules" ? "## Rules that still bind you" : heading, lines] as const;
    }),
    ["## In place of what is outdated", corrected.map((node) => entry(factsOf(view, node)))],
  ]);
  marked += text.slice(copied);
  return added ? `${marked}${marked && (marked.endsWith("\n") ? "\n" : "\n\n")}${added}` : marked;
}
