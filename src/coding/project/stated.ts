// The rules that the files state at one moment, before they are matched with those on record.
import { join } from "node:path";
import { shortDigest } from "../../agent/names.js";
import { getOrMake } from "../../core/model/collections.js";
import { canonical } from "../../core/model/json.js";
import type { Item } from "../../index.js";
import { isBanIn } from "./guards.js";
import type { KnownLine } from "./rule-files.js";
import type { Reach, RuleSource } from "./rule-sources.js";
import { forceOf, rulesInText } from "./rule-text.js";

/** Codex gives its model no more of a file than this. */
const SURELY_LOADED_BYTES = 32 * 1024;

export type StatedRule = Omit<KnownLine, "id"> & { readonly text: string; readonly force?: Item["force"] };

/** A line is stored by this, and never by its words, so that `redact` leaves none. */
export const keyOfWords = (text: string): string => shortDigest(text, 12);

export const keyOfReach = ({ reach = {} }: { reach?: Reach }): string => canonical(reach);

export const reachOf = ({ scope: { worktree, ...reach } }: Item): Reach => reach;

/** A rule that is in two files, as when one links to the other, is one rule. `kept` are known without reading. */
export function statedIn(
  sources: readonly RuleSource[],
  root: string,
  isKnown: (words: string) => boolean,
  kept: readonly StatedRule[],
) {
  const stated = new Map<string, StatedRule>();
  for (const { name, text: whole, reach } of sources) {
    const isAlsoRule = (words: string): boolean => isBanIn(words, join(root, reach.folder?.[0] ?? ""));
    const bytes = Buffer.from(whole);
    const early =
      bytes.length > SURELY_LOADED_BYTES &&
      new Set(rulesInText(bytes.toString("utf8", 0, SURELY_LOADED_BYTES), isAlsoRule, isKnown));
    for (const text of rulesInText(whole, isAlsoRule, isKnown)) {
      const isLate = (early && !early.has(text)) || undefined;
      const fresh = { text, force: forceOf(text), key: keyOfWords(text), files: [], reach, isLate };
      const known = getOrMake<string, StatedRule>(stated, keyOfReach(fresh) + fresh.key, () => fresh);
      if (!known.files.includes(name)) known.files.push(name);
    }
  }
  return [...stated.values(), ...kept.filter((rule) => !stated.has(keyOfReach(rule) + rule.key))];
}
