import { quote } from "../../core/model/wording.js";
import { typedIn } from "../text/typed.js";
import { asWritten, spansOf } from "../text/wording.js";
import type { Line } from "./dialogue.js";
import { type Finder, reject } from "./finding.js";

/** Words of the user's as they were typed, the whole sentences that they stand in, and their message. */
export interface Quotation {
  readonly words: string;
  readonly sentences: string;
  readonly line: Line;
}

/** Models often end a quotation with a stop that the user did not type, or leave one out. */
export const bare = (words: string): string => words.trim().replace(/[.!?。！？]+$/, "");

/** A sentence without the `rule:` by which a user may mark it. */
export const unlabelled = (sentence: string): string => sentence.replace(/^rule\b[^:]{0,65}:\s*/i, "");

export const isSame = (a: string, b: string): boolean => bare(a).toLowerCase() === bare(b).toLowerCase();

/** Where a message has these words as the user's own. */
export function typedAt(words: string, line: Line, finder: Finder): Quotation | undefined {
  const pieces = line.role === "user" ? typedIn(line.text, { withIntroduced: finder === "judge" }) : [];
  const [text, own] = [pieces.map(({ text }) => text).join(" "), pieces.map(({ own }) => own).join(" ")];
  const whole = pieces.find((piece) => piece.text === words);
  if (whole) return { words: bare(words), sentences: words, line };
  const [start, end] = spansOf(bare(words), text).find((span) => !/^["\s]+$/.test(own.slice(...span))) ?? [];
  if (start === undefined || end === undefined) return undefined;
  let at = 0;
  const covering = pieces.filter((piece) => {
    const from = at;
    at += piece.text.length + 1;
    return from < end && at - 1 > start;
  });
  return { words: text.slice(start, end), sentences: covering.map((piece) => piece.text).join(" "), line };
}

/** The latest of these lines in which the user typed the words. It rejects them if there is none. */
export function latestTyped(words: string, lines: readonly Line[], finder: Finder): Quotation {
  const holding = lines.filter(({ role, text }) => role === "user" && asWritten(bare(words).split(/\s/)[0], text));
  for (const line of holding.toReversed()) {
    const found = typedAt(words, line, finder);
    if (found) return found;
  }
  return reject(
    holding.some(({ text }) => asWritten(bare(words), text))
      ? `${quote(words)} stands only in text that the user quoted or pasted.`
      : `The user has not typed ${quote(words)}, or not since what it changes. Copy their words exactly.`,
  );
}
