// What the user says on a rule's subject may overturn it with no word of correction. It is kept beside the rule.

import { shortDigest } from "../../agent/names.js";
import { forceOf, sentencesOf, soundsLikeCorrection } from "../../agent/text/constraints.js";
import { sharedTopics, topicsOf } from "../../agent/text/words.js";
import { isWithdrawn } from "../../core/model/item.js";
import type { Command, Item, Ledger } from "../../index.js";
import { prohibitionsIn } from "./prohibitions.js";

/** The sentences are named, and not copied, so that redacting a prompt takes them along. */
type Noted = { readonly version: number; readonly said: [prompt: string, sentence: string][] };

const [MOST_KEPT, MOST_SENTENCES, LONGEST_RULE] = [3, 200, 2000];
/** A request that only mentions the subject settles nothing about it. */
const DECIDING =
  /\b(?:switch|go(?:ing)? with|use|prefer|let['’]s|should|now|rather|drop|allow(?:ed)?|fine|ok(?:ay)?|can|may|decided|want|make (?:it|them|that)|(?:change|move|convert|rename|raise|lower)\b.{1,80}\bto)\b/i;

const nameOf = ({ id }: Item): string => `later:${shortDigest(id, 12)}`;
const topics = (text: string) => topicsOf(text.slice(0, LONGEST_RULE));

/** "Never touch src/a" and "Never touch src/b" have most of their words in common, and are about different things. */
function forbidOtherThings(a: string, b: string): boolean {
  const [left, right] = [a, b].map((text) => {
    const { paths, commands } = prohibitionsIn(text, () => false);
    return [...paths, ...commands.map(({ entry }) => entry)];
  });
  return left.length > 0 && right.length > 0 && !left.some((each) => right.includes(each));
}

/** "Now push" shares a word with "Never force-push", and lacks the one that tells the forbidden command from others. */
function missesCommand(sentence: string, rule: string): boolean {
  const words = sentence.toLowerCase().split(/\W+/);
  const telling = prohibitionsIn(rule, () => false).commands.map(({ entry }) => /(\w*)\W*$/.exec(entry)?.[1] ?? "");
  const fits = (word: string, own: string): boolean =>
    own.length > 3 ? word.startsWith(own.slice(0, 4)) : word === own;
  return telling.length > 0 && !telling.some((own) => words.some((word) => fits(word, own.toLowerCase())));
}

function isOnSubject(sentence: string, rule: Item): boolean {
  const own = topics(rule.text);
  const shared = sharedTopics(own, topics(sentence)).length;
  const isEnough = shared >= Math.min(2, own.size - 1) && shared >= Math.max(1, own.size / 3);
  if (!isEnough || (shared === 1 && missesCommand(sentence, rule.text))) return false;
  return sentence !== rule.text && !forbidOtherThings(sentence, rule.text);
}

/** The earlier rules that a new one is much like. */
export function resembledBy(text: string, rules: readonly Item[]): Item[] {
  return rules.filter((rule) => isOnSubject(text, rule));
}

function notedOn(ledger: Ledger, rule: Item): Noted["said"] {
  const noted = ledger.bookmark(nameOf(rule)) as Noted | undefined;
  return noted?.version === rule.version ? noted.said : [];
}

/** The commands that keep a prompt's sentences beside the earlier rules that they speak of. */
export function notingLaterWords(ledger: Ledger, prompt: Item, rules: readonly Item[]): Command[] {
  const sentences = sentencesOf(prompt.text)
    .filter((each) => forceOf(each) || soundsLikeCorrection(each) || (DECIDING.test(each) && !each.endsWith("?")))
    .filter((each) => !/^rule\b[^:]{0,65}:/i.test(each) && !rules.some(({ text }) => text === each))
    .slice(0, MOST_SENTENCES);
  return rules.flatMap((rule): Command[] => {
    const said = sentences.filter((each) => isOnSubject(each, rule)).map((each) => [prompt.id, shortDigest(each)]);
    const value = { version: rule.version, said: [...notedOn(ledger, rule), ...said].slice(-MOST_KEPT) };
    return said.length > 0 ? [{ op: "bookmark", name: nameOf(rule), value }] : [];
  });
}

/** What the user has said on a rule's subject since it got its wording, oldest first. */
export function laterWordsOn(ledger: Ledger, rule: Item): string[] {
  const words = notedOn(ledger, rule).flatMap(([id, digest]) => {
    const prompt = ledger.get(id);
    return prompt && !isWithdrawn(prompt.status)
      ? (sentencesOf(prompt.text).find((each) => shortDigest(each) === digest) ?? [])
      : [];
  });
  return [...new Set(words)];
}
