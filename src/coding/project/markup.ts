import { Lexer, type Token } from "marked";

/** The time that marked takes can grow with the square of a text's length. A longer text keeps its markup. */
const LONGEST_READ = 10_000;

/** Most rules have no markup, and a hook need not load marked for those. */
const inlineTokens = (text: string): Token[] =>
  /[*`[\\]|\b_/.test(text) && text.length <= LONGEST_READ ? Lexer.lexInline(text) : [{ type: "text", raw: text, text }];

/** Markdown takes the marks in `a/*.ts or b/*.js` and in `__init__.py` for emphasis too. */
function isEmphasis({ type, raw }: Token, before = "", after = ""): boolean {
  const isInPath = /[\w/]$/.test(before) || /^[*_]+[/.]/.test(raw) || /^(?:[\w/]|\.\w)/.test(after);
  return (type === "em" || type === "strong") && !isInPath;
}

/** Writes tokens out again with no emphasis. `spell` gives the text of any other token. */
function respelt(tokens: readonly Token[], spell: (token: Token) => string): string {
  const texts = tokens.map((token, at) =>
    "tokens" in token && isEmphasis(token, tokens[at - 1]?.raw, tokens[at + 1]?.raw)
      ? respelt(token.tokens ?? [], spell)
      : spell(token),
  );
  return texts.join("");
}

function wordsIn(token: Token): string {
  if (token.type === "link") return respelt(token.tokens ?? [], wordsIn);
  return token.type === "codespan" || token.type === "escape" ? token.text : token.raw;
}

/** A rule's text without bold and italics. Code keeps its backticks, and a glob its stars. */
export const withoutEmphasis = (text: string): string => respelt(inlineTokens(text), ({ raw }) => raw);

/** The words of a rule without any markup. Two texts with the same words say the same. */
export const withoutMarkup = (text: string): string =>
  respelt(inlineTokens(text), wordsIn)
    .replace(/\s+/g, " ")
    .replace(/[. ]+$/, "");
