// A value in a call's arguments is evidence of which words the call was made on. A judge may overrule it.
import type { Pin } from "../../core/model/item.js";
import { sameJson } from "../../core/model/json.js";
import { quote } from "../../core/model/wording.js";
import type { Item, Ledger } from "../../index.js";
import { type Action, callIn, type ToolCall } from "../action.js";
import { leavesOf } from "../text/values.js";
import { asWritten, isDay, tellingWords, wordsFor } from "../text/wording.js";
import { isUndoing } from "../undo.js";
import { correctedValues, type Line } from "./dialogue.js";

/** More words than this can give several values, of which the user has changed only one. */
const LONGEST_SINGLE = 3;

const argumentsOf = ({ input }: ToolCall): string[] => leavesOf(input).map(([, leaf]) => leaf);

/** A correction may repeat the old words, as "not the blue one" does. Then it keeps none of them. */
const keptIn = (now: string, was: string): string => (asWritten(was, now) ? "" : now);

/** The words that `was` has and `now` does not. */
const lostWords = (was: string, now: string): string[] =>
  tellingWords(was).filter((word) => !asWritten(word, keptIn(now, was)));

/** Whether one of these values gives what `was` says and `now` does not. */
export function carries(values: readonly string[], was: string, now: string): boolean {
  const rest = keptIn(now, was);
  const lost = lostWords(was, now);
  // In a long passage, some word turns up anywhere by chance.
  const hasLostWord = (value: string): boolean =>
    lost.length <= LONGEST_SINGLE && !isDay(value) && lost.some((word) => asWritten(word, value));
  return values.some((value) => (wordsFor(value, was) && !wordsFor(value, rest)) || hasLostWord(value));
}

/** The calls among some lines that have what the old words give. */
export function madeOn(was: string, now: string, lines: readonly Line[]): Line[] {
  return lines.filter(({ call }) => call && carries(argumentsOf(call), was, now));
}

/** The member by which a call relies on a value. */
export function pinTo({ id, version, text }: Pick<Item, "id" | "version" | "text">): Required<Pin> {
  return { id, version, inferred: { rule: "value", evidence: `it was made on ${quote(text)}` } };
}

/** Whether an effect that has something of a value's old wording surely goes by it. That stops the effect. */
function goesByOld(ledger: Ledger, call: Action, value: Item, old: string, prompts: readonly string[]): boolean {
  const own = new Set(ledger.versions(value.id).map(({ provenance }) => provenance.source));
  // Words that the user has also said of something else, and small numbers, are not surely the old value.
  if (prompts.some((id) => !own.has(id) && asWritten(old, (ledger.get(id) as Item).text))) return false;
  const earlier = ledger
    .dependents(value.id)
    .map((id) => callIn(ledger.get(id) as Item))
    .filter(({ name }) => name === call.name);
  if (earlier.some(({ input }) => sameJson(input, call.input))) return true;
  if (/^\d{1,2}$/.test(old)) return earlier.length > 0;
  const [given, lost] = [JSON.stringify(call.input), lostWords(old, value.text)];
  return /^\S+$/.test(old) || lost.every((word) => asWritten(word, given));
}

/** The corrected values that a new call has, each in the wording that it has. */
export function valuePins(ledger: Ledger, prompts: readonly string[], call: Action): Required<Pin>[] {
  // A call that takes something back must name the old value.
  if (isUndoing(call.name)) return [];
  const given = argumentsOf(call);
  return correctedValues(ledger, prompts).flatMap((value) => {
    // The user may have gone back to a wording before that, in words that do not name it.
    const old = ledger.versions(value.id).at(-2);
    if (!old || value.authority !== "user") return [];
    if (carries(given, value.text, old.text)) return pinTo(value);
    const hasOld = given.some((each) => wordsFor(each, old.text) && !wordsFor(each, value.text));
    const isStopped = hasOld && call.nature === "effect" && goesByOld(ledger, call, value, old.text, prompts);
    return isStopped ? pinTo({ id: value.id, ...old }) : [];
  });
}
