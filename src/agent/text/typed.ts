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
/** A quotation left open takes the rest of its paragraph. An apostrophe opens none. */
const QUOTATION =
  /(?<![\p{L}\p{N}])(?:["“„«](?:(?!\n\n)[^"“”»])*["“”»]?|['‘](?=\S)[^\n]{1,500}?(?<=\S)['’](?![\p{L}\p{N}]))|`[^`\n]+`|「[^」\n]{12,}」/gu;
/** Up to this many words in quotation marks name something. More are someone's speech. */
const LONGEST_NAME = 3;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s/;
const SENTENCE_END = /(?<=\p{Sentence_Terminal})(?<!\b(?:e\.g|i\.e|vs|Mrs?|Dr)\.)(?=\s)|(?<=[。！？])/u;

const masked = (text: string): string => text.replace(/[^\n]/g, '"');
const isSpeech = (quoted: string): boolean => quoted[0] === "「" || quoted.split(/\s+/).length > LONGEST_NAME;

/** The message with a `"` in the place of each character that is fenced, enclosed or quoted. */
function ownWords(message: string): string {
  let isFenced = false;
  const unenclosed = message.split(ENCLOSED).map((part, at) => (at % 2 === 1 ? masked(part) : part));
  const lines = unenclosed
    .join("")
    .split("\n")
    .map((line) => {
      const isFence = /^\s*(?:```|~~~)/.test(line);
      if (isFence) isFenced = !isFenced;
      return isFence || isFenced || /^\s*>/.test(line) ? masked(line) : line;
    });
  // Our own marks must not open a quotation.
  return lines
    .join("\n")
    .split(/("{3,})/)
    .map((part, at) =>
      at % 2 === 1 ? part : part.replace(QUOTATION, (quoted) => (isSpeech(quoted) ? masked(quoted) : quoted)),
    )
    .join("");
}

/** All of a message, in order, less white space and bullets. */
export function piecesOf(given: string): Piece[] {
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
    const sentences = line
      .slice(end)
      .split(SENTENCE_END)
      .flatMap((each) => each.match(CHUNK) ?? []);
    return sentences.flatMap((sentence) => {
      const text = sentence.trim();
      const start = end + sentence.indexOf(text);
      end += sentence.length;
      return text ? { text, own: owns[number].slice(start, start + text.length), isIntroduced } : [];
    });
  });
}

export const isPasted = (own: string): boolean => own.trimStart().startsWith('""') || own === '"';

/** The sentences that the user typed. A judge can tell whose words an introduced paragraph has, and nobody else can. */
export function typedIn(message: string, { withIntroduced = false } = {}): Piece[] {
  return piecesOf(message).filter(({ own, isIntroduced }) => !isPasted(own) && (withIntroduced || !isIntroduced));
}
