import { groupBy } from "../../model/collections.js";
import { isBinding, isWithdrawn } from "../../model/item.js";
import { meets, type Scope } from "../../model/scope.js";
import { versionsOf } from "../../reads/items.js";
import type { Version } from "../../state/record.js";
import type { View } from "../../state/view.js";
import { maskedJson, nameOf } from "./entry.js";
import { type SummarySpan, WordFinder } from "./words.js";

/** A place where a summary has words that an item no longer says. */
export interface Outdated {
  readonly node: number;
  readonly version: number;
  readonly span: SummarySpan;
}

const MARK = "[OUTDATED:";
/** Wording shorter than this, such as "yes", turns up by chance. A rule's wording counts however short it is. */
const LEAST_LENGTH = 10;
/** How far before or after a wording its label or its mark is looked for. */
const REACH = 2000;
const LABEL = /\b(MUST|SHOULD|MAY)\s+\[([^\]]+?)\s+v(\d+),[^\]]*\]\s*$/;

export function quotedAs({ text, data }: Version): string {
  return text.trim() === "" && data !== undefined ? maskedJson(data) : text;
}

export function isWithdrawnWork(view: View, node: number): boolean {
  return view.kind(node) !== "effect" && isWithdrawn(view.status(node));
}

/** All the versions of a withdrawn item. Of any other item, the versions whose meaning differs from the present one. */
function outdatedVersions(view: View, node: number): Version[] {
  const { meaning } = view.records.get(node);
  return versionsOf(view, node).filter((version) => isWithdrawnWork(view, node) || version.meaning !== meaning);
}

export function markOf(view: View, { node, version }: Outdated): string {
  return ` ${MARK} ${nameOf(view.id(node))} v${version} no longer holds]`;
}

/** Whether "[OUTDATED: …" follows a wording. With `id`, the mark must name that item. */
export function isMarked(text: string, [, end]: SummarySpan, id?: string): boolean {
  const after = text.slice(end, end + REACH).trimStart();
  const marked = after.slice(MARK.length).trimStart();
  return after.startsWith(MARK) && (id === undefined || marked.startsWith(`${nameOf(id)} v`));
}

/**
 * Finds an old brief's label, as in "SHOULD [cap v1, …]" before a rule that is now a `must`, and gives the label's
 * version.
 */
export function versionOfOtherForce(view: View, node: number, text: string, [start]: SummarySpan): number | undefined {
  const { force } = view.records.get(node);
  const [, lead, name, version] = (force && LABEL.exec(text.slice(Math.max(0, start - REACH), start))) || [];
  return name === nameOf(view.id(node)) && lead.toLowerCase() !== force ? Number(version) : undefined;
}

/** Every place that has the wording of an item that is out, or of a version that meant something else. */
export function oldWording(view: View, words: WordFinder, scope: Scope | undefined): Outdated[] {
  const found: Outdated[] = [];
  for (let node = 0; node < view.size; node++) {
    // Most items have no old wording, and that is known without reading their content.
    if (view.records.versionNumber(node) === 1 && !isWithdrawnWork(view, node)) continue;
    const { kind, pinned } = view.records.get(node);
    const isRule = isBinding(kind) || pinned;
    const old = outdatedVersions(view, node).filter((each) => meets(each.scope, scope));
    for (const [wording, version] of new Map(old.map((each) => [quotedAs(each), each.version]))) {
      if (!isRule && (wording.length < LEAST_LENGTH || wording === view.id(node))) continue;
      for (const span of words.find(wording)) found.push({ node, version, span });
    }
  }
  return found;
}

/**
 * Drops the finds that lie within some item's present words, as the old "Ship to the EU" does in "Ship to the EU and
 * the US".
 */
export function uncovered(
  view: View,
  words: WordFinder,
  found: readonly Outdated[],
  binding: ReadonlySet<number>,
): Outdated[] {
  const left = new Set(found);
  const byStart = groupBy(found, ({ span: [start] }) => start);
  for (let other = 0; other < view.size && left.size > 0; other++) {
    if (isWithdrawnWork(view, other)) continue;
    for (const [from, to] of words.find(quotedAs(view.records.get(other)))) {
      for (let start = from; start < to; start++) {
        for (const each of byStart.get(start) ?? []) {
          const end = each.span[1];
          const vouches = binding.has(other) || view.kind(other) === view.kind(each.node) || to - from > end - start;
          if (end <= to && vouches) left.delete(each);
        }
      }
    }
  }
  return [...left];
}

/** Whether an item quotes what a rule of the scope no longer says, as the recorded message that first stated it does. */
export function quotesOldRule(view: View, scope: Scope | undefined): (node: number) => boolean {
  const rules = view.rulesFor("instruction", scope);
  const present = rules.filter((rule) => !isWithdrawnWork(view, rule)).map((rule) => view.records.get(rule).text);
  const old = rules
    .flatMap((rule) => outdatedVersions(view, rule))
    .map(({ text }) => text)
    .filter((text) => !present.some((now) => now.includes(text)));
  return (node) => {
    if (old.length === 0 || view.kind(node) !== "observation") return false;
    const words = new WordFinder(view.records.get(node).text);
    return old.some((text) => words.find(text).length > 0);
  };
}
