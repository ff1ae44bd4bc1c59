import { RelianceError } from "../../core/model/errors.js";
import { quote } from "../../core/model/wording.js";
import { valueId } from "../names.js";
import { forceOf, sentencesOf, speaksOfChange, speaksOfGoingBack, typedIn } from "../text/constraints.js";
import { asWritten, spansOf } from "../text/wording.js";
import { madeOn, showing } from "./carriers.js";
import type { Correction, Dialogue, Quotation, Statement, Utterance, Work } from "./dialogue.js";

// A model may point at the user's words, and never supply them. All that it claims is tested here, whoever asks.

/** What a model says that the user has corrected. */
export interface Claim {
  /** The id of a rule, a message or a call, or the user's earlier words. */
  readonly was: string;
  readonly now: string;
  /** The calls that were made on the old words, where the model has named them. */
  readonly work?: readonly Work[];
}

export const LONGEST_CLAIM = 2000;
const CLAUSE_BREAK = /[,;:—–]| - |\b(?:and|but|so)\b/i;
const DENYING = /(?:(?<!why )\bnot|\bnever|n['’]t|\binstead of|\brather than)(?: \S+){0,2} $/i;

function reject(reason: string): never {
  throw new RelianceError("invalid", `${reason} Nothing was changed.`);
}

/** Models often end a quotation with a stop that the user did not type, or leave one out. */
const bare = (words: string): string => words.trim().replace(/[.!?]+$/, "");
const isSame = (a: string, b: string): boolean => bare(a).toLowerCase() === bare(b).toLowerCase();

/** Where the user typed these words as their own, latest first. */
function sayings(words: string, turns: readonly Utterance[]) {
  return turns.toReversed().flatMap((turn) => {
    const sentences = spansOf(words, turn.text).length > 0 ? typedIn(turn.text) : [];
    return sentences.flatMap(({ text: sentence, own }) =>
      spansOf(words, sentence)
        .filter(([start, end]) => !/^"+$/.test(own.slice(start, end)))
        .map(([start, end]) => ({
          turn,
          sentence,
          text: sentence.slice(start, end),
          isDenied: DENYING.test(sentence.slice(0, start).split(CLAUSE_BREAK).at(-1) as string),
        })),
    );
  });
}

/** `now` may run over several sentences. Each must be the user's, and the last stands for them. */
function laterSayings(now: string, after: number, { turns }: Dialogue): ReturnType<typeof sayings> {
  const later = turns.filter(({ order }) => order > after);
  const parts = now.split(/(?<=[.!?])\s+(?=\p{Lu})/u).map((part) => sayings(bare(part), later));
  const found = parts.findLast(([first]) => first && forceOf(first.sentence)) ?? parts.at(-1) ?? [];
  if (parts.every((part) => part.length > 0)) return found;
  const isPasted = later.some(({ text }) => asWritten(bare(now), text));
  return reject(
    isPasted
      ? `${quote(now)} stands only in text that the user quoted or pasted.`
      : `The user has not typed ${quote(now)} since then. Copy \`now\` from a later message, word for word.`,
  );
}

/** In "Book it for Monday, and never pay by card", Monday is no part of the constraint. */
function isPartOf(words: string, rule: string): boolean {
  if (!asWritten(words, rule)) return false;
  const clauses = rule.split(CLAUSE_BREAK).map((clause) => clause.trim());
  const at = clauses.findIndex((clause) => asWritten(words, clause));
  const binds = clauses.map((clause) => forceOf(clause) !== undefined);
  return at < 0 || binds[at] || !binds.includes(true) || /^not\b/i.test(clauses[at]);
}

function ruleMeant(was: string, now: string, { rules }: Dialogue): Statement | undefined {
  const named = rules.find(({ id }) => id === was) ?? rules.findLast(({ text }) => isSame(text, was));
  if (named) return named;
  // The correcting sentence may have been heard as a rule itself, and may repeat the old words.
  const isTheCorrection = ({ text }: Statement): boolean => asWritten(now, text) !== undefined;
  const holding = rules.filter((rule) => isPartOf(was, rule.text) && !isTheCorrection(rule));
  if (new Set(holding.map(({ text }) => text)).size > 1) {
    reject(
      `${quote(was)} is in several rules: ${holding.map(({ id }) => quote(id)).join(", ")}. Give one id as \`was\`.`,
    );
  }
  return holding[0] ?? rules.findLast(({ earlier = [] }) => earlier.some((text) => isPartOf(was, text)));
}

function ofRule(rule: Statement, { was, now, work }: Claim, dialogue: Dialogue): Correction {
  const done = sayings(bare(now), dialogue.turns).find(({ sentence }) => sentence === rule.text);
  if (done && rule.earlier?.length) return { rule, now: { text: rule.text, turn: done.turn }, work: [] };
  const [{ sentence: text, turn }] = laterSayings(now, rule.order, dialogue);
  if (!sentencesOf(turn.text).includes(text)) reject(`${quote(text)} passes on someone else's words.`);
  if (text.endsWith("?") && !forceOf(text) && !speaksOfChange(text)) reject(`${quote(text)} only asks a question.`);
  const stated = dialogue.turns.findLast(({ order }) => order <= rule.order);
  const isValue = stated && was !== rule.id && !isSame(was, rule.text);
  const carriers = isValue ? madeOn({ text: was, turn: stated }, { text: now, turn }, dialogue) : [];
  return { rule, now: { text, turn }, work: work ?? carriers };
}

function newValue(now: string, after: number, dialogue: Dialogue): Quotation {
  const [first, ...rest] = laterSayings(now, after, dialogue);
  const { text, turn } =
    [first, ...rest].find(({ isDenied, turn }) => !isDenied && turn === first.turn) ??
    reject(`The user said ${quote(first.sentence)}, which does not ask for ${quote(now)}.`);
  return { text, turn };
}

/** "The original day was right" names no day. It can only bring back words that the user typed for this value before. */
function recalled(now: string, { earlier = [], order }: Statement, { turns }: Dialogue): Quotation | undefined {
  const later = turns.filter((turn) => turn.order > order);
  const [text, turn] = [earlier.findLast((each) => isSame(each, now)), later.at(-1)];
  if (!text || !turn || sayings(bare(now), later).length > 0) return undefined;
  return typedIn(turn.text).some(({ own }) => speaksOfGoingBack(own)) ? { text, turn, isRecalled: true } : undefined;
}

/** The user turns down what the agent chose. Their earlier words for it are the message that the agent was answering. */
function ofChoice({ was, now, work }: Claim, dialogue: Dialogue): Correction | undefined {
  const named = dialogue.work.filter(({ id }) => id === was);
  const calls = named.length > 0 ? named : showing(was, now, dialogue);
  if (calls.length === 0) return undefined;
  const later = newValue(now, calls[0].order, dialogue);
  const made = calls.filter(({ order }) => order < later.turn.order);
  const turn = dialogue.turns.findLast(({ order }) => order < (made.at(-1) as Work).order);
  if (!turn) return undefined;
  const text = turn.text.slice(0, LONGEST_CLAIM);
  // Two choices that were made for one message can be turned down in one reply.
  const id = valueId(turn.id, `${text}\n${was}`, later.turn.id);
  return { id, was: { text, turn }, now: later, work: work ?? made };
}

function ofValue(claim: Claim, dialogue: Dialogue): Correction {
  const { was, now, work } = claim;
  const { turns, values } = dialogue;
  const known =
    values.findLast(({ id, text }) => id === was || isSame(text, was)) ??
    values.findLast(({ earlier = [] }) => earlier.some((text) => isSame(text, was)));
  const named = turns.find(({ id }) => id === was);
  const holding = named ? [named] : turns.filter(({ text }) => asWritten(was, text));
  const isSaidAgain = known && holding.some(({ order }) => order > known.order) && !isSame(known.text, was);
  if (known && !isSaidAgain) {
    const turn = turns.findLast(({ order }) => order <= known.order) ?? turns[0];
    if (isSame(known.text, now)) return { id: known.id, now: { text: known.text, turn }, work: work ?? [] };
    const later = recalled(now, known, dialogue) ?? newValue(now, known.order, dialogue);
    return { id: known.id, now: later, work: work ?? madeOn({ text: known.text, turn }, later, dialogue) };
  }

  // "Not the blue one" may be the first that the user says of blue.
  const isNew = !named && holding.every((turn) => turn === turns.at(-1));
  const choice = isNew ? ofChoice(claim, dialogue) : undefined;
  if (choice) return choice;
  if (holding.length === 0) {
    reject(
      `The user has not said ${quote(was)} here. Give \`was\` in the user's own words, or the id of a rule or a call.`,
    );
  }
  const later = newValue(now, holding[0].order, dialogue);
  const [first, last] = [holding[0], holding.findLast(({ order }) => order < later.turn.order) as Utterance];
  const text = named ? named.text.slice(0, LONGEST_CLAIM) : (asWritten(was, last.text) as string);
  if (isSame(text, later.text)) reject("`was` and `now` are the same.");
  const affected = named
    ? dialogue.work.filter(({ reliesOn }) => reliesOn.includes(named.id))
    : madeOn({ text, turn: first }, later, dialogue);
  return { id: valueId(last.id, text, later.turn.id), was: { text, turn: last }, now: later, work: work ?? affected };
}

/** The correction that a claim amounts to. It throws `invalid`, in words for the model, if the user said no such thing. */
export function resolve(claim: Claim, dialogue: Dialogue): Correction {
  for (const field of ["was", "now"] as const) {
    const words = claim[field];
    if (typeof words !== "string" || bare(words) === "" || words.length > LONGEST_CLAIM) {
      reject(`\`${field}\` must be a text of 1 to ${LONGEST_CLAIM} characters.`);
    }
  }
  const given = { ...claim, was: bare(claim.was), now: claim.now.trim() };
  const rule = ruleMeant(given.was, bare(given.now), dialogue);
  return rule ? ofRule(rule, given, dialogue) : ofValue(given, dialogue);
}
