import { statesRule } from "../../agent/plain/rules.js";
import { typedIn } from "../../agent/text/typed.js";

const HEADING = /^ {0,3}(#{1,6})[ \t]+(.*)/;
/** A line that only leads in to a list: `Rules:` or `**Rules**`. */
const LEAD = /^(?:\*\*([^*]{1,80})\*\*:?|(.{1,120}):)$/;
const BULLET = /^[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\] )?(.*)/;
const FENCE = /^[ \t]*(`{3,}|~{3,})/;
const NEGATIVE =
  /^(?:you (?:must|should) )?(?:never|do not|don['’]t|must not|avoid)(?: do(?: (?:this|these|the following))?)?$/i;
/** Below every heading. */
const LEAD_LEVEL = 7;

interface Block {
  text: string;
  readonly isBullet: boolean;
  readonly headings: readonly string[];
}

/** The bullets and paragraphs of a Markdown text, each on one line, without code, comments, quotations and tables. */
function blocksOf(markdown: string): Block[] {
  const lines = markdown
    .replace(/\r\n?/g, "\n")
    .replace(/^---\n[\s\S]*?\n---\n|<!--[\s\S]*?(?:-->|$)/g, "")
    .split("\n");
  const blocks: Block[] = [];
  let headings: { level: number; text: string }[] = [];
  let [fence, open]: [string?, Block?] = [];
  for (const [at, line] of lines.entries()) {
    const [text, marks] = [line.trim(), FENCE.exec(line)?.[1]];
    if (fence || marks) fence = fence ? (marks?.startsWith(fence) ? undefined : fence) : marks;
    if (fence || marks || /^(?:$|[>|]|[-=*_]{3,}$)/.test(text)) {
      open = undefined;
      continue;
    }
    const [bullet, hashes] = [BULLET.exec(line), HEADING.exec(line)];
    const underline = bullet || open ? undefined : /^(?:(=)|-){3,}\s*$/.exec(lines[at + 1] ?? "");
    const lead = bullet || /^\s/.test(line) ? null : LEAD.exec(text);
    const level = hashes?.[1].length ?? (underline ? (underline[1] ? 1 : 2) : LEAD_LEVEL);
    if (hashes || underline || lead) {
      const title = (hashes?.[2] ?? text).replace(/[*_#:]/g, "").trim();
      headings = [...headings.filter((above) => above.level < level), { level, text: title }];
      // A lead-in may be a constraint itself.
      if (level === LEAD_LEVEL && !NEGATIVE.test(title)) blocks.push({ text, isBullet: false, headings: [] });
      open = undefined;
    } else if (open && !bullet) open.text += ` ${text}`;
    else {
      if (!bullet && !/^\s/.test(line)) headings = headings.filter((above) => above.level < LEAD_LEVEL);
      open = {
        text: bullet?.[1].trim() ?? text,
        isBullet: bullet !== null,
        headings: headings.map(({ text }) => text),
      };
      blocks.push(open);
    }
  }
  return blocks;
}

/** The rules of an instruction file: bullets under a heading that says "rules", and sentences that plainly state one. */
export function rulesInText(markdown: string, isAlsoRule = (_sentence: string): boolean => false): string[] {
  return blocksOf(markdown).flatMap(({ text: given, isBullet, headings }) => {
    const text = given.replace(/\s+/g, " ");
    const nearest = headings.at(-1) ?? "";
    // Without its heading, such a bullet would say the opposite.
    if (isBullet && text && NEGATIVE.test(nearest) && !/^\W*(?:never|no|do not|don['’]t|avoid)\b/i.test(text)) {
      return [`${nearest}: ${text}`];
    }
    if (isBullet && text && headings.some((heading) => /\brules?\b/i.test(heading))) return [text];
    return typedIn(text).flatMap(({ text, own }) => (statesRule(own) || isAlsoRule(text) ? text : []));
  });
}

export const forceOf = (rule: string): "must" | "should" =>
  !statesRule(rule) && /\b(?:should|prefer)/i.test(rule) ? "should" : "must";
