import type { Force } from "../../core/model/item.js";

/** Anything longer is pasted material, not a sentence that someone typed. */
const LONGEST_SENTENCE = 500;

const any = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

/** Where a command can begin: at the start or after a break, past any politeness. */
const CLAUSE =
  "(?:^|[,;:—–] ?| - |\\b(?:and|but) )(?:(?:please|also|and|but|just|so|oh|ok|okay|actually|now|then),? ){0,4}";

const BINDING = any(
  `${CLAUSE}(?:don'?t|do not|never|always|only|avoid|make sure|be sure to|ensure|stick (?:to|with)|refrain from)\\b`,
  `${CLAUSE}(?:keep|leave) .{1,60}\\b(?:under|below|within|alone|as is|as it is|unchanged|untouched|intact|out of)\\b`,
  `${CLAUSE}(?:use|prefer) .{1,60}(?:\\binstead of|\\brather than|, not)\\b`,
  `${CLAUSE}stop \\w+ing\\b`,
  "^no (?!\\w+ (?:is|are|was|were|has|have)\\b)(?:new|more|external|extra|other|\\w+ing|changes)\\b",
  "\\b(?:must(?:n't)?|shall not|may not|(?:has|have|needs?) to (?:be|stay|remain))\\b",
  "\\b(?:under no circumstances|from now on|going forward|at all times|off[- ]limits)\\b",
  "\\b(?:is|are|'re) (?:not allowed|not permitted|forbidden|prohibited)\\b",
  "\\b(?:no (?:more|less|fewer|later|earlier) than|at most|(?:not|cannot|can't) exceed)\\b",
  "\\b(?:budget|deadline|limit|cap) is .{0,12}\\d",
  "\\b(?:i|we) (?:(?:do not|don't|never|only) want|can only)\\b",
  "\\byou (?:cannot|can't|can only|may only) (?!see|tell|find)",
);
const ADVISED = any(
  "\\bshould(?:n't| not| never| always| only)\\b",
  "^(?:you|we|all|every|each)\\b.{0,60}\\bshould\\b",
);
/** "Ship to the EU only" limits what is to be done. "It only fails on Mondays" reports. */
const LIMITING = /(?<!\b(?:the|my|your|our|its|not|if) )\bonly\b/i;
const REPORT =
  /^(?:(?:oh|well|yes|no|but|and|so|actually),? ){0,3}(?:i|we|it|he|she|they|that|this|there|these|those|the|my|our|a|an)\b/i;
/** "Follows house style: two layers only" and "lookup only sends a hit" describe something, and ask for nothing. */
const DESCRIBING = any(
  "^(?:follows|uses|adds|keeps|has|contains|returns|supports|works|runs|handles|reads|writes|affects|applies|touches|covers|shows|is|was)\\b",
  "\\b(?:it|this|that|which) (?:\\w+ )?only\\b",
  "\\b(?:doesn't|does not|didn't|did not|isn't|wasn't|currently)\\b[^,;]*\\bonly\\b",
);
const IDIOM = new RegExp(
  [
    "never ?mind",
    "(?:don'?t|do not) (?:worry|know|remember|recall|think|see|understand|mind|care|have|get)",
    "must (?:have (?:been|\\w+ed|\\w+en|left|lost|made)|be (?:kidding|joking|a|an|something|why)|say|admit)",
    "(?:never|always) (?:\\w+[^e]ed|seen|heard|got|thought|been|had|knew|happy|glad|nice|good)",
    "only (?:joking|kidding|wondering)",
    // What the writer means to do asks nothing of the agent: "I'll retry and make sure it works."
    "i(?:'ll| will|'m going to| am going to) (?:(?!you\\b)[^,;:]){1,80} and (?:make sure|ensure|avoid|keep)",
    // A verb in the third person says what something does: "Always returns null."
    "(?:never|always) \\w+[^suia']s",
    "only (?:works|happens|occurs|fails|returns|sends|applies|affects|supports|handles|contains|appears|exists|fires)",
  ]
    .map((pattern) => `\\b${pattern}\\b`)
    .join("|"),
  "gi",
);
const PASTED =
  /^(?:[\w.]*(?:error|exception|warning)\b[^ ]{0,20}:|[/{[<]|[#$](?!\w)|at \S+ \(|[\w.]+ ?= ?["'].*["'][,;]?$)|[{}]$|\);$/i;
/** A tag left open takes the rest. */
const ENCLOSED = /<(pasted[-_](?:content|text)|file_contents?|documents?|pr_description)\b.*?(?:<\/\1[^<>]*>|$)/gs;
/** A skill's file opens with its name and description, and nothing marks where it ends. */
const SKILL = /^---\r?\nname: .*\r?\ndescription:[\s\S]*/m;
const TOOL_LINE = /^\s*(?:(?:remote|hint|fatal): |npm (?:warn|err(?:or)?|notice)\b)/i;
/** A line which says that the next paragraph is someone else's. */
const INTRODUCTION = any(
  "(?<!\\b(?:i|we) (?:\\w+ )?)\\b(?:says|said|wrote|reads|printed|replied):$",
  "\\b(?:here(?: is|'s)|this is|below is) (?:the|an?|their) (?:\\S+ ){0,2}(?:output|log|description|review|e-?mail|readme|comment|reply):$",
);

const CORRECTING = any(
  "\\b(?:actually|instead|after all|no longer|any ?more|on second thoughts?|change of plans?|changed my mind|correction)\\b",
  "\\b(?:scratch|forget|ignore|disregard) (?:that|what|the|my|about)\\b",
  "\\b(?:never ?mind|i was wrong|i meant|make (?:it|that) \\S*\\d)",
);
const PERMITTING = any(
  "\\b(?:you (?:can|may)|feel free to)\\b(?!'t| not| only)",
  "(?:\\bis|\\bare|'s) (?:now |also )?(?:fine|ok|okay|allowed|in scope)\\b",
);

const plain = (sentence: string): string => sentence.replaceAll("’", "'").replace(/[*_]{2}/g, "");

/** A quotation left open takes the rest of its paragraph. An apostrophe opens none. */
const QUOTATION =
  /(?<![\p{L}\p{N}])(?:["“„«](?:(?!\n\n)[^"“”»])*["“”»]?|['‘](?=\S)[^\n]{1,500}?(?<=\S)['’](?![\p{L}\p{N}]))|`[^`\n]+`/gu;
const REPORTING = /(?<!\b(?:i|we) (?:\w+ )?)\b(?:says?|said|wrote|writes|reads|printed|replied|told|according to)\b/i;
/** Up to this many words in quotation marks name something. More are someone's speech. */
const LONGEST_NAME = 3;

/** A sentence that the writer typed. */
export interface Sentence {
  readonly text: string;
  /** The same, with a `"` for each character that it quotes from someone else. */
  readonly own: string;
}

function typedLines(text: string): string[] {
  let isFenced = false;
  let paste: "announced" | "begun" | undefined;
  return text
    .replace(ENCLOSED, "\n")
    .replace(SKILL, "")
    .split("\n")
    .filter((line) => {
      const isFence = /^\s*(?:```|~~~)/.test(line);
      if (isFence) isFenced = !isFenced;
      const isBlank = line.trim() === "";
      if (paste === "begun" && isBlank) paste = undefined;
      if (paste && !isBlank) paste = isFence ? undefined : "begun";
      const isTyped = !isFence && !isFenced && !paste && !/^\s*>/.test(line) && !TOOL_LINE.test(line);
      if (isTyped && INTRODUCTION.test(plain(line.trimEnd().slice(-200)))) paste = "announced";
      return isTyped;
    });
}

function withoutQuotations(text: string): string {
  return text.replace(QUOTATION, (quoted, at: number) => {
    const lead = text.slice(Math.max(0, at - 80), at).replace(/^.*[.!?]\s/s, "");
    const isName = quoted.split(/\s+/).length <= LONGEST_NAME && !REPORTING.test(lead);
    return isName ? quoted : '"'.repeat(quoted.length);
  });
}

/** The sentences of a message, word for word, less code, pastes and those that lie inside a quotation. */
export function typedIn(message: string): Sentence[] {
  const typed = typedLines(message)
    .map((line) => line.replace(/^\s*(?:[-*•]|\d+[.)])\s/, ""))
    .join("\n");
  const own = withoutQuotations(typed);
  let end = 0;
  return typed.split(/\n|(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs|Mrs?|Dr)\.)\s/).flatMap((piece) => {
    const text = piece.trim();
    const start = end + piece.indexOf(text);
    end += piece.length + 1;
    const sentence = { text, own: own.slice(start, start + text.length) };
    return /^[^"]/.test(sentence.own) && text.length <= LONGEST_SENTENCE && !PASTED.test(text) ? [sentence] : [];
  });
}

/** Those that could be a rule. One that begins with a sign is more likely from a terminal. */
export function sentencesOf(message: string): string[] {
  return typedIn(message).flatMap(({ text, own }) => (/^[#$“]/.test(text) || isReport(own) ? [] : text));
}

/** Whether a sentence passes on what someone else said. */
const isReport = (own: string): boolean =>
  own.includes('""') && REPORTING.test(own) && !forceOf(own.replace(/"+/g, "…"));

/** How strongly a sentence binds, if it states a constraint at all. */
export function forceOf(sentence: string): Force | undefined {
  const text = plain(sentence).replace(IDIOM, "…");
  if (
    text.endsWith("?") &&
    !/^(?:can|could|would|will) you (?:please )?(?:not|never|always|only|avoid|make sure)\b/i.test(text)
  ) {
    return undefined;
  }
  if (text.endsWith("?") || BINDING.test(text)) return "must";
  if (ADVISED.test(text)) return "should";
  return LIMITING.test(text) && !REPORT.test(text) && !DESCRIBING.test(text) ? "must" : undefined;
}

const RETURNING = any(
  "\\b(?:go|change|switch|put|set|move)(?: it| that)? back(?: to\\b|\\W*$)",
  "\\b(?:(?:the|my|our) original|originally (?:said|asked|wanted|had)|revert|undo (?:that|it|the change)|scratch that|(?:right|fine|better) after all|as (?:it was|before))\\b",
  "\\b(?:first|previous|earlier|old) (?:one|choice|plan|idea|option)\\b",
  "\\b(?:i (?:first (?:said|asked)|(?:said|had) (?:first|at first|before|earlier))|the first time)\\b",
);
const OPPOSING = /\b(?:not|never)\b|n't\b/i;

/** Whether a text asks for an earlier choice again, which it need not name. */
export function speaksOfGoingBack(text: string): boolean {
  // "What was the original day?" asks for nothing to be changed.
  if (text.trimEnd().endsWith("?") && !speaksOfChange(text)) return false;
  return plain(text)
    .split(/[,;.!]/)
    .some((clause) => RETURNING.test(clause) && !OPPOSING.test(clause));
}

/** Whether a text says that something is to be otherwise, even as a question. */
export function speaksOfChange(text: string): boolean {
  return (
    CORRECTING.test(plain(text)) ||
    /\b(?:change|switch|rather|wrong|make (?:it|that)|move (?:it|that)|go back to)\b|(?:^|, )not (?:the|that|on)\b/i.test(
      text,
    )
  );
}

const AMENDING = /^(?:correction|forget|ignore|disregard)\b|\b(?:is|are) now\b|\bno longer\b/i;
const NAMING = /^(?:call|name) (?:that|this|it) \S+$/i;

/** Whether a message asks for nothing: each sentence states, names or lifts a rule, or corrects a fact. */
export function onlySetsTerms(message: string): boolean {
  const setsTerms = (sentence: string): boolean =>
    AMENDING.test(sentence) ||
    NAMING.test(sentence) ||
    (forceOf(sentence) !== undefined && !/\b(?:and|but) (?:never|always|only|do(?:n't| not))\b/i.test(sentence));
  const sentences = sentencesOf(message);
  return sentences.length > 0 && sentences.every(setsTerms);
}

/** Whether a sentence takes back or loosens something. Which thing is for its words to say. */
export function soundsLikeCorrection(sentence: string): boolean {
  return !sentence.endsWith("?") && (CORRECTING.test(plain(sentence)) || PERMITTING.test(plain(sentence)));
}
