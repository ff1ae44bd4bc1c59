import * as z from "zod";
import { hasCode } from "../../core/model/errors.js";
import type { Force } from "../../core/model/item.js";
import type { Json } from "../../core/model/json.js";
import type { Correction, Statement, Work } from "../corrections/dialogue.js";
import { LONGEST_CLAIM, resolve } from "../corrections/resolve.js";
import { tryJson } from "../loose.js";
import { forceOf } from "../text/constraints.js";
import { spansOf } from "../text/wording.js";
import type { Question } from "./question.js";

const labels = z.array(z.string());
/** Every field is required and no other is allowed, as providers' strict modes demand. */
const answer = z.strictObject({
  corrections: z.array(z.strictObject({ was: z.string(), now: z.string(), work: labels })),
  rules: labels,
  notRules: labels,
  conflicts: z.array(z.strictObject({ sentence: z.string(), rule: z.string() })),
  untouched: labels,
});

export const SCHEMA = z.toJSONSchema(answer, { target: "draft-7" }) as Record<string, Json>;

/** A model that is not held to the schema leaves out empty lists. */
const lenient = z.object(answer.partial().shape).refine((given) => Object.keys(given).length > 0);
const MOST_CORRECTIONS = 20;

/** An answer as it is stored. It points into the prompt, and holds no words, so that redacting a message leaves none here. */
export type Stored = {
  readonly corrections: { was: number[]; now: number[]; work: number[] }[];
  readonly rules: number[];
  readonly notRules: number[];
  readonly conflicts: number[][];
  readonly untouched: number[];
};

/** What a judge found in a message, less all that failed its tests. */
export interface Verdict {
  readonly corrections: readonly Correction[];
  readonly forceOf: (sentence: string) => Force | undefined;
  readonly conflicts: readonly (readonly [sentence: string, rule: Statement])[];
  readonly untouched: readonly Work[];
  /** Why each of its other corrections was passed over. */
  readonly rejected: readonly string[];
}

/** Checks the form of an answer, and throws if it has none. A text may have the JSON inside a code fence. */
export function toStored(given: unknown, { prompt, work, rules, sentences }: Question): Stored {
  const value =
    typeof given === "string" ? tryJson(given.slice(given.indexOf("{"), given.lastIndexOf("}") + 1)) : given;
  const { data } = lenient.safeParse(value);
  if (!data) throw new Error("its answer does not fit the schema");
  const place = (label: string, letter: string, { length }: readonly unknown[]): number => {
    const at = label.startsWith(letter) ? Number(label.slice(1)) - 1 : -1;
    if (Number.isInteger(at) && at >= 0 && at < length) return at;
    throw new Error("its answer names something that is not in the question");
  };
  // The prompt spells the user's words as JSON does.
  const span = (words: string): number[] =>
    words.length > LONGEST_CLAIM ? [] : [...(spansOf(JSON.stringify(words).slice(1, -1), prompt).at(-1) ?? [])];
  return {
    corrections: (data.corrections ?? []).slice(0, MOST_CORRECTIONS).map((each) => ({
      was: span(each.was),
      now: span(each.now),
      work: each.work.map((label) => place(label, "W", work)),
    })),
    rules: data.rules?.map((label) => place(label, "S", sentences)) ?? [],
    notRules: data.notRules?.map((label) => place(label, "S", sentences)) ?? [],
    conflicts:
      data.conflicts?.map((each) => [place(each.sentence, "S", sentences), place(each.rule, "R", rules)]) ?? [],
    untouched: data.untouched?.map((label) => place(label, "W", work)) ?? [],
  };
}

export function verdictOf(stored: Stored, question: Question): Verdict {
  const { prompt, dialogue, turns, work, rules, sentences } = question;
  const named: Record<string, readonly string[]> = {
    U: turns.map(({ id }) => id),
    R: rules.map(({ id }) => id),
    S: sentences,
  };
  const wordsAt = ([start = 0, end = 0]: number[]): string => {
    const words = String(tryJson(`"${prompt.slice(start, end)}"`) ?? "");
    return (/^[URS]\d+$/.test(words) && named[words[0]][Number(words.slice(1)) - 1]) || words;
  };
  const [corrections, rejected]: [Correction[], string[]] = [[], []];
  for (const each of stored.corrections) {
    const [was, now] = [wordsAt(each.was), wordsAt(each.now)];
    try {
      if (was && now) corrections.push(resolve({ was, now, work: each.work.map((at) => work[at]) }, dialogue));
      else rejected.push("It quoted words that the user did not type.");
    } catch (error) {
      if (!hasCode(error, "invalid")) throw error;
      rejected.push(error.message);
    }
  }
  const isAmong = (places: number[], sentence: string): boolean => places.includes(sentences.indexOf(sentence));
  const touched = new Set(corrections.flatMap((correction) => correction.work));
  return {
    corrections,
    forceOf(sentence) {
      if (isAmong(stored.rules, sentence)) return forceOf(sentence) ?? "must";
      return isAmong(stored.notRules, sentence) ? undefined : forceOf(sentence);
    },
    conflicts: stored.conflicts.map(([sentence, rule]) => [sentences[sentence], rules[rule]]),
    untouched: stored.untouched.map((at) => work[at]).filter((call) => !touched.has(call)),
    rejected,
  };
}
