import { Lexer, type Token, type Tokens } from "marked";
import { statesRule } from "../../agent/plain/rules.js";
import { piecesOf } from "../../agent/text/typed.js";
import { withoutEmphasis, withoutMarkup } from "./markup.js";

const FRONT_MATTER = /^---\r?\n[\s\S]*?\n---(?:\r?\n|$)/;
/** A line that only leads in to a list: `Rules:` or `**Rules**`. */
const LEAD = /^(?:\*\*[^*]{1,80}\*\*:?|.{1,120}:)$/;
/** A heading without which its bullets would say the opposite. */
const NEGATIVE =
  /^\W*(?:(?:you (?:must|should) )?(?:never|do not|don['’]ts?|must not|avoid)(?: (?:do|run|use|edit|modify|touch|change))?(?: (?:this|these|the following)(?: \w+)?)?|(?:forbidden|prohibited|banned)(?: \w+){0,2})$/i;

/** A paragraph, a bullet or a table's row, on one line. */
interface Passage {
  readonly text: string;
  readonly isBullet: boolean;
  /** What it stands under, nearest last. */
  readonly headings: readonly string[];
}

const headingText = (text: string): string => withoutMarkup(text).replace(/[*:]/g, "").trim();
const isProse = ({ type }: Token): boolean => type === "paragraph" || type === "text";

/** Text from a browser or a word processor has spaces and bullets that begin no list in Markdown. */
const asTyped = (text: string): string => text.replace(/\p{Zs}/gu, " ").replace(/^([ \t]*)[•◦▪‣][ \t]/gm, "$1- ");

/** The prose of a Markdown text, without code blocks, comments and quotations. */
function passagesOf(markdown: string): Passage[] {
  const passages: Passage[] = [];
  const add = (text: string, isBullet: boolean, headings: readonly string[]): void => {
    const line = text.replace(/<!--[\s\S]*?-->/g, "").replace(/\s+/g, " ");
    passages.push({ text: line.trim(), isBullet, headings });
  };
  let [sections, lead]: [Tokens.Heading[], string[]] = [[], []];
  const waiting = Lexer.lex(asTyped(markdown.replace(FRONT_MATTER, "")))
    .map((token) => ({ token, leads: undefined as string[] | undefined }))
    .reverse();
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { token, leads } = next;
    // A file's title speaks only for what stands directly under it.
    const headings = sections
      .filter(({ depth }) => depth > 1 || sections.length === 1)
      .map(({ text }) => headingText(text));
    if (token.type === "heading") {
      sections = [...sections.filter(({ depth }) => depth < token.depth), token as Tokens.Heading];
      lead = [];
    } else if (isProse(token)) {
      const { text } = token as Tokens.Paragraph;
      const last = text.trim().split("\n").at(-1) ?? "";
      if (!leads) lead = LEAD.test(last) ? [headingText(last)] : [];
      if (!NEGATIVE.test(headingText(text))) add(text, leads !== undefined, [...headings, ...(leads ?? [])]);
    } else if (token.type === "table") {
      for (const row of (token as Tokens.Table).rows) add(row.map(({ text }) => text).join(" - "), false, headings);
    } else if (token.type === "list") {
      for (const { tokens } of (token as Tokens.List).items.toReversed()) {
        const [own, outer] = [tokens.find(isProse), leads ?? lead];
        const inner = [...outer, headingText(own?.raw ?? "")];
        waiting.push(...tokens.map((each) => ({ token: each, leads: each === own ? outer : inner })).reverse());
      }
    } else if (token.type === "html" && !token.raw.includes("<!--")) {
      // Tags such as <important> often wrap ordinary Markdown.
      const inside = Lexer.lex(token.raw.replace(/<\/?[\w-]+[^<>]*>|</g, ""));
      waiting.push(...inside.map((each) => ({ token: each, leads })).reverse());
    }
  }
  return passages.filter(({ text }) => text !== "");
}

/** A bullet as it reads alone. */
function standingAlone({ text, isBullet, headings }: Passage): string {
  const negative = isBullet ? headings.slice(-2).findLast((heading) => NEGATIVE.test(heading)) : undefined;
  const isTurned = negative && !/^\W*(?:never|no|do not|don['’]t|avoid|always|instead|use .* instead)\b/i.test(text);
  return isTurned ? `${negative}: ${text}` : text;
}

const sentencesOf = (text: string): string[] => piecesOf(text).map((piece) => piece.text);

const never = (_words: string): boolean => false;

/**
 * The rules of an instruction file: bullets under a heading that says "rules", and sentences that plainly state one.
 * Words that `isKnown` are a rule already, and stay one as they are.
 */
export function rulesInText(markdown: string, isAlsoRule = never, isKnown = never): string[] {
  return passagesOf(markdown).flatMap((passage) => {
    const text = standingAlone(passage);
    // A bullet of one word is a path or a label.
    const isListed = passage.isBullet && /\s/.test(text) && passage.headings.some((each) => /\brules?\b/i.test(each));
    if (isListed || text !== passage.text || isKnown(text)) return [text];
    const rules = sentencesOf(text).filter(
      (sentence) => statesRule(withoutEmphasis(sentence)) || isAlsoRule(sentence) || isKnown(sentence),
    );
    return rules.length === 0 && isAlsoRule(text) ? [text] : rules;
  });
}

/** Where a file has these words, whatever their markup: their sentence, and its whole passage. */
export function sentenceAround(words: string, markdown: string): string[] {
  const plain = (text: string): string => withoutMarkup(text).toLowerCase();
  const sought = plain(words.replace(/^\s*(?:[-*+]|\d+[.)])\s+/, ""));
  const passage = passagesOf(markdown).find((each) => plain(standingAlone(each)).includes(sought));
  if (!passage) return [];
  const text = standingAlone(passage);
  const sentences = text === passage.text ? sentencesOf(text) : [text];
  const holding = sentences.find((sentence) => plain(sentence).includes(sought));
  return [holding ?? sentences.find((sentence) => sought.includes(plain(sentence))) ?? sentences[0], text];
}

/** The paths that a file imports with `@`, as Claude Code reads them: outside code. */
export function importsIn(markdown: string): string[] {
  return passagesOf(markdown).flatMap(({ text }) =>
    Array.from(text.replace(/`[^`]*`/g, "").matchAll(/(?:^|\s)@((?:\\ |[^\s#])+)/g), ([, path]) =>
      path.replace(/[.,;:)]+$/, "").replaceAll("\\ ", " "),
    ),
  );
}

export const forceOf = (rule: string): "must" | "should" =>
  !statesRule(rule) && /\b(?:should|prefer)/i.test(rule) ? "should" : "must";
