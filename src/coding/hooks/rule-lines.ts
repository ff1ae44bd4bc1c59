// The layout by which a prompt states a formal rule: a line that begins with `rule:`, or a bullet under `Rules:`.

/** The id is there for a line such as `rule tabs: Use tabs.` */
export type RuleLine = { readonly id?: string; readonly text: string };

const DECORATED = /^[ \t\d.)*+•-]{1,20}rule(?: [^\s:]{1,64})?\*{0,2}:/i;
const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,}|"{3}(?!.*"{3}))/;
const OPENING_TAG = /^[ \t]*<([a-z][\w-]*)(?: [^<>]*)?(?<!\/)>[ \t]*$|<(pasted_content)\b/i;
const LIST_HEADING =
  /^[#* ]{0,8}(?:.{0,200}[.!] )?(?:(?:a few|some|new|the|my|our|ground|house|project|standing) ){0,3}rules(?:\*{0,2}:\*{0,2}|(?<=^#.*))\s*$/i;
const BULLET = /^[ \t]{0,8}(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:rule:\s*)?(\S.*)/i;
const QUOTED_NOTE = 'A "rule:" line inside quoted or pasted text was not taken as a rule.';
const DECORATED_NOTE = '"rule:" counts only at the very start of a line, with no bullet or indent.';

/** The test for the line that ends a quotation, if this line opens one. One left open takes the rest. */
function quotationFrom(line: string): ((line: string) => boolean) | undefined {
  const fence = FENCE.exec(line)?.[1];
  if (fence) return (next) => next.trim().startsWith(fence) && next.trim().replaceAll(fence[0], "") === "";
  const [, block, pasted] = OPENING_TAG.exec(line) ?? [];
  const closing = `</${block ?? pasted}`;
  return (block ?? pasted) && !line.includes(closing) ? (next) => next.includes(closing) : undefined;
}

/** An indented line is taken for YAML or code, and does not count. An id that is known may hold spaces and colons. */
function ruleOn(line: string, isKnown: (id: string) => boolean): RuleLine | undefined {
  if (!/^rule[: \t]/i.test(line)) return undefined;
  const rest = line.slice("rule".length).trim();
  if (rest.startsWith(":")) return { text: rest.slice(1).trim() };
  const colons = Array.from(rest.slice(0, 1025).matchAll(/:/g), ({ index }) => index);
  const at =
    colons.findLast((colon) => isKnown(rest.slice(0, colon).trim())) ??
    /^\S{1,64}?(?=:(?:\s|$))/.exec(rest)?.[0].length;
  return at === undefined ? undefined : { id: rest.slice(0, at).trim(), text: rest.slice(at + 1).trim() };
}

/** A prompt's formal rules, and notes for the person on lines that they may take for rules, and that are none. */
export function ruleLinesIn(typed: string, isKnown: (id: string) => boolean): { rules: RuleLine[]; notes: string[] } {
  const [rules, bullets, notes] = [[] as RuleLine[], [] as string[], new Set<string>()];
  let endsQuotation: ReturnType<typeof quotationFrom>;
  let place: "outside" | "before a bullet" | "in a bullet" = "outside";
  for (const line of typed.split(/\r\n|[\r\n]/)) {
    if (endsQuotation) {
      if (ruleOn(line, isKnown)) notes.add(QUOTED_NOTE);
      if (endsQuotation(line)) endsQuotation = undefined;
      place = "outside";
      continue;
    }
    endsQuotation = quotationFrom(line);
    const bullet = place !== "outside" && BULLET.exec(line)?.[1];
    if (bullet || (place === "in a bullet" && /^[ \t]+[^\s`~]/.test(line))) {
      bullets.push(bullet ? bullet.trim() : `${bullets.pop()} ${line.trim()}`);
      place = "in a bullet";
      continue;
    }
    const goesOn: boolean = place !== "outside" && line.trim() === "";
    place = goesOn || LIST_HEADING.test(line) ? "before a bullet" : "outside";
    const rule = ruleOn(line, isKnown);
    if (rule) rules.push(rule);
    if (DECORATED.test(line)) notes.add(DECORATED_NOTE);
  }
  return { rules: [...rules, ...bullets.map((text) => ({ text }))], notes: [...notes] };
}
