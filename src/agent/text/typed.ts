// Only what the user typed carries their authority. This goes by a message's layout, in any language.

/** A sentence of a message, or a line that was pasted into it. */
export interface Piece {
  readonly text: string;
  /** The same, with a `"` for each character that is someone else's. */
  readonly own: string;
  /** It is in a paragraph that a colon leads in to, as an unmarked paste often is. */
  readonly isIntroduced: boolean;
}

/** A longer sentence is taken in parts. */
const CHUNK = /.{1,1500}/gsu;
/** A tag left open takes the rest. So does a skill's file, since nothing marks where that ends. */
const ENCLOSED =
  /(<(?:pasted[-_](?:content|text)|file_contents?|documents?|pr_description)\b[\s\S]*?(?:<\/(?:pasted|file_content|document|pr_description)[^<>]*>|(?![\s\S]))|^---\r?\nname: .*\r?\ndescription:[\s\S]*)/gm;
/**
 * A quoted line, or fenced code. Only a fence at least as long closes one, so a pasted page may have fences of its own.
 * A message is not Markdown: there, an answer typed on the line below "> shall I push?" would be part of the quotation.
 */
const SET_APART = /^[\t\p{Zs}]*(?:>[^\n]*|(`{3,}|~{3,})[\s\S]*?(?:\n[\t\p{Zs}]*\1[^\n]*|(?![\s\S])))/gmu;
/** A quotation left open takes the rest of its paragraph. An apostrophe opens none. */
const QUOTATION =
  /(?<![\p{L}\p{N}])(?:["“„«](?:(?!\n\n)[^"“”»])*["“”»]?|['‘](?=\S)[^\n]{1,500}?(?<=\S)['’](?![\p{L}\p{N}]))|`[^`\n]+`|「[^」\n]{12,}」/gu;
/** Up to this many words in quotation marks name something. More are someone's speech. */
const LONGEST_NAME = 3;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s/;
/** Unicode's rules end no sentence before a small letter, and people often begin one so: "fix it. never push". */
const SMALL_OPENING = /\p{Ll}(?<=\p{Sentence_Terminal}\s{1,9}\P{L}{0,9}.)/gu;
/** They also end one in "Dr. Lee", in `find?q=1`, and in `say "hi!" to them`. */
const FALSE_END = /(?:\b(?:e\.g|i\.e|vs|Mrs?|Dr)\.\s+|[!-~])$/;
const LONGEST_PART = 4000;
let segmenter: Intl.Segmenter | undefined;

function sentencesOf(text: string): string[] {
  // Most lines are one sentence, and those need not wait for the segmenter to load.
  if (!/\p{Sentence_Terminal}./u.test(text.trimEnd())) return [text];
  segmenter ??= new Intl.Segmenter("en", { granularity: "sentence" });
  const shown = text.replace(SMALL_OPENING, (letter) => "A".repeat(letter.length));
  const starts = [0];
  // Each segment holds a copy of all that the segmenter was given, so it is given a long line in parts.
  for (let from = 0; from < text.length; from = Math.max(starts[starts.length - 1], from + LONGEST_PART / 2)) {
    for (const { segment, index } of segmenter.segment(shown.slice(from, from + LONGEST_PART))) {
      const at = from + index;
      const isFalse = /^\p{Ll}/u.test(segment) || FALSE_END.test(text.slice(Math.max(0, at - 12), at));
      if (index > 0 && !isFalse) starts.push(at);
    }
  }
  return starts.map((start, at) => text.slice(start, starts[at + 1]));
}

const blankedOut = (text: string): string => text.replace(/[^\n]/g, '"');
const isSpeech = (quoted: string): boolean => quoted[0] === "「" || quoted.split(/\s+/).length > LONGEST_NAME;

/** The message with a `"` in the place of each character that is fenced, enclosed or quoted. */
function ownWords(message: string): string {
  // Our own marks must not open a quotation.
  return message
    .replace(ENCLOSED, blankedOut)
    .replace(SET_APART, blankedOut)
    .split(/("{3,})/)
    .map((part, at) =>
      at % 2 === 1 ? part : part.replace(QUOTATION, (quoted) => (isSpeech(quoted) ? blankedOut(quoted) : quoted)),
    )
    .join("");
}

function split(given: string): Piece[] {
  const message = given.replace(ENCLOSED, "\n$1\n");
  const owns = ownWords(message).split("\n");
  let paragraph: "announced" | "begun" | undefined;
  return message.split("\n").flatMap((line, number) => {
    const bullet = BULLET.exec(line)?.[0] ?? "";
    if (line.trim() === "") paragraph = paragraph === "begun" ? undefined : paragraph;
    else if (paragraph) paragraph = bullet || isPasted(owns[number]) ? undefined : "begun";
    const isIntroduced = paragraph === "begun";
    if (/[:：]\s*$/.test(owns[number])) paragraph ??= "announced";
    let end = bullet.length;
    const sentences = sentencesOf(line.slice(end)).flatMap((each) => each.match(CHUNK) ?? []);
    return sentences.flatMap((sentence) => {
      const text = sentence.trim();
      const start = end + sentence.indexOf(text);
      end += sentence.length;
      return text ? { text, own: owns[number].slice(start, start + text.length), isIntroduced } : [];
    });
  });
}

/** Each finding in a message is checked against that message's pieces, so the last message's are kept. */
let last: { message: string; pieces: readonly Piece[] } | undefined;

/** All of a message, in order, less white space and bullets. */
export function piecesOf(message: string): readonly Piece[] {
  if (last?.message !== message) last = { message, pieces: split(message) };
  return last.pieces;
}

export const isPasted = (own: string): boolean => own.trimStart().startsWith('""') || own === '"';

/** The sentences that the user typed. A judge can tell whose words an introduced paragraph has, and nobody else can. */
export function typedIn(message: string, { withIntroduced = false } = {}): Piece[] {
  return piecesOf(message).filter(({ own, isIntroduced }) => !isPasted(own) && (withIntroduced || !isIntroduced));
}
