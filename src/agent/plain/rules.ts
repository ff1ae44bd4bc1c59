// The English patterns that hear a rule when no model reads a message. They prefer to miss.
import type { Line } from "../findings/dialogue.js";
import type { Finding } from "../findings/finding.js";
import { unlabelled } from "../findings/quotation.js";
import { typedIn } from "../text/typed.js";

/** Anything longer is more likely pasted. */
const LONGEST_RULE = 500;
/** More than this in one message is a pasted document. */
export const MOST_HEARD = 100;
const COMMAND =
  /^(?:(?:please|also|and|but|oh|ok|actually|from now on),? )*(?:never|always|do not|don't) (?!mind|worry|know|think|remember|understand|see|have|get|got|\w+[^e]ed\b|\w+[^suia']s\b)/i;
const MUST = /\bmust(?:n't| not)?\b(?! (?:have|say|admit|be (?:a|an|something|why)\b))/i;
/** Code, or a line of a program's output. */
const MACHINE = /^(?:[\w.]+:|[/{[<#$])|[{};]$/;

/** Whether a sentence begins as a command, or says that something must be so. */
export function statesRule(sentence: string): boolean {
  const text = unlabelled(sentence)
    .replaceAll("’", "'")
    .replace(/[*_]{2}/g, "");
  return !text.endsWith("?") && (COMMAND.test(text) || (MUST.test(text) && !MACHINE.test(text)));
}

/** `isBan` says whether a sentence forbids a path or a command by name, which takes knowledge of a shell. */
export function plainRulesIn(message: Line, isBan?: (sentence: string) => boolean): Finding[] {
  const sentences = typedIn(message.text)
    .filter(({ text }) => text.length <= LONGEST_RULE)
    .flatMap(({ text, own }) => (statesRule(own) || (!own.endsWith("?") && isBan?.(text)) ? text : []));
  return [...new Set(sentences)].slice(0, MOST_HEARD).map((words) => ({ type: "rule", words, in: message }));
}
