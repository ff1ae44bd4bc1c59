/** A line that begins like a rule. */
export interface RuleLine {
  /** What follows the word: `: text`, or ` ID: text`. */
  readonly rest: string;
  /** It is inside a fence, a quotation or pasted text, so it may be someone else's words. */
  readonly isQuoted: boolean;
}

const RULE = /^rule(?=[: \t])/i;
const DECORATED = /^[ \t\d.)*+•-]{1,20}rule(?: [^\s:]{1,64})?\*{0,2}:/i;
const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,}|"{3}(?!.*"{3}))/;
const OPENING_TAG = /^[ \t]*<([a-z][\w-]*)(?: [^<>]*)?(?<!\/)>[ \t]*$|<(pasted_content)\b/i;

/** The test for the line that ends a quotation, if this line opens one. One left open takes the rest. */
function quotationFrom(line: string): ((line: string) => boolean) | undefined {
  const fence = FENCE.exec(line)?.[1];
  if (fence) return (next) => next.trim().startsWith(fence) && next.trim().replaceAll(fence[0], "") === "";
  const [, block, pasted] = OPENING_TAG.exec(line) ?? [];
  const closing = `</${block ?? pasted}`;
  return (block ?? pasted) && !line.includes(closing) ? (next) => next.includes(closing) : undefined;
}

function linesOf(typed: string): { line: string; isQuoted: boolean }[] {
  let ends: ReturnType<typeof quotationFrom>;
  return typed.split(/\r\n|[\r\n]/).map((line) => {
    const isQuoted = ends !== undefined;
    if (!ends) ends = quotationFrom(line);
    else if (ends(line)) ends = undefined;
    return { line, isQuoted };
  });
}

/** The lines that start with the word `rule`. An indented one is taken for YAML or code, and does not count. */
export function ruleLines(typed: string): RuleLine[] {
  return linesOf(typed)
    .filter(({ line }) => RULE.test(line))
    .map(({ line, isQuoted }) => ({ rest: line.slice("rule".length), isQuoted }));
}

/** Whether a line would be a rule but for its indent, bullet, number or bold. Its writer may think that it is one. */
export function hasDecoratedRule(typed: string): boolean {
  return linesOf(typed).some(({ line, isQuoted }) => !isQuoted && DECORATED.test(line));
}

/** A rule's text, and the id before it, if any. An id that is known may hold spaces and colons. */
export function ruleIn(
  { rest }: RuleLine,
  isKnown: (id: string) => boolean,
): { id?: string; text: string } | undefined {
  const line = rest.trim();
  if (line.startsWith(":")) return { text: line.slice(1).trim() };
  const colons = Array.from(line.slice(0, 1025).matchAll(/:/g), ({ index }) => index);
  const at =
    colons.findLast((colon) => isKnown(line.slice(0, colon).trim())) ??
    /^\S{1,64}?(?=:(?:\s|$))/.exec(line)?.[0].length;
  return at === undefined ? undefined : { id: line.slice(0, at).trim(), text: line.slice(at + 1).trim() };
}

const LIST_HEADING =
  /^[#* ]{0,8}(?:.{0,200}[.!] )?(?:(?:a few|some|new|the|my|our|ground|house|project|standing) ){0,3}rules(?:\*{0,2}:\*{0,2}|(?<=^#.*))\s*$/i;
const BULLET = /^[ \t]{0,8}(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:rule:\s*)?(\S.*)/i;

/** The bullets under a line that says `Rules:`, and the prompt without them. */
export function listedRules(typed: string): { texts: string[]; rest: string } {
  const [texts, rest]: string[][] = [[], []];
  let place: "outside" | "before a bullet" | "in a bullet" = "outside";
  for (const { line, isQuoted } of linesOf(typed)) {
    const bullet: string | undefined = place === "outside" || isQuoted ? undefined : BULLET.exec(line)?.[1];
    if (bullet) texts.push(bullet.trim());
    else if (place === "in a bullet" && !isQuoted && /^[ \t]+[^\s`~]/.test(line))
      texts.push(`${texts.pop()} ${line.trim()}`);
    else {
      const goesOn: boolean = place !== "outside" && line.trim() === "";
      place = goesOn || (!isQuoted && LIST_HEADING.test(line)) ? "before a bullet" : "outside";
      rest.push(line);
      continue;
    }
    place = "in a bullet";
  }
  return { texts, rest: rest.join("\n") };
}
