// What a question shows of the past. The first look costs the same in any chat, and the judge asks if it needs more.
import type { Line, Statement } from "../findings/dialogue.js";
import { fitting, Labels, related, said, shown, sizeOf } from "./record.js";

const ROOM = { rules: 6000, recent: 1100, related: 700 } as const;
const LONGEST = { rule: 400, user: 300, call: 200, reply: 140 } as const;
const LONGEST_LOOKED_BACK = { user: 2000, call: 400, reply: 0 } as const;
const MOST_SEARCHED = 300;

/** What came before the thing that is being read. */
export interface Past {
  readonly lines: readonly Line[];
  readonly rules: readonly Statement[];
  /** The lines are only the latest. */
  readonly isCut: boolean;
}

export interface ShownPast {
  readonly record: string[];
  readonly lines: Labels<Line>;
  readonly rules: Labels<Statement>;
  /** How far a further look would begin, unless all has been shown. */
  readonly next?: number;
}

const ruleLine = ({ text }: Statement): string => `rule: ${said(text, LONGEST.rule)}`;
const briefly = (line: Line): string => shown(line, LONGEST[line.role]);
const fully = (line: Line): string => shown(line, LONGEST_LOOKED_BACK[line.role]);
const searched = ({ call, text }: Line): string => `${JSON.stringify(call?.input ?? "")} ${text}`;

function contextOf(
  rules: readonly Statement[],
  lines: readonly Line[],
  show: (line: Line) => string,
  next?: number,
): ShownPast {
  const labels = { rules: new Labels<Statement>("R"), lines: new Labels<Line>("L") };
  const record = [
    ...(next === undefined ? [] : ["(Much of the conversation is left out.)"]),
    ...rules.map((rule) => `${labels.rules.add(rule)} ${ruleLine(rule)}`),
    ...lines
      .toSorted((a, b) => a.order - b.order)
      .map((line) => `${labels.lines.add(line)} ${line.elsewhere ? "earlier, " : ""}${show(line)}`),
  ];
  return { record, ...labels, next };
}

function rulesFor(text: string, rules: readonly Statement[]): Statement[] {
  const likeliest = sizeOf(rules.map(ruleLine)) > ROOM.rules ? related(text, rules, (rule) => rule.text) : [];
  const chosen = new Set(fitting([...new Set([...likeliest, ...rules.toReversed()])], ROOM.rules, ruleLine));
  return rules.filter((rule) => chosen.has(rule));
}

/** The rules, the latest lines, and a few older ones that share words with the new text. */
export function firstLook(text: string, { lines, rules, isCut }: Past): ShownPast {
  const latest = lines.slice(-MOST_SEARCHED).reverse();
  const recent = fitting(latest, ROOM.recent, briefly);
  const older = latest
    .slice(recent.length)
    .filter(({ role }) => role !== "reply")
    .reverse();
  const chosen = [...recent, ...fitting(related(text, older, searched), ROOM.related, briefly)];
  const shownRules = rulesFor(text, rules);
  const isShown = (line: Line): boolean =>
    line.role === "reply" || (chosen.includes(line) && briefly(line) === fully(line));
  const isWhole = !isCut && shownRules.length === rules.length && lines.every(isShown);
  return contextOf(shownRules, chosen, briefly, isWhole ? undefined : 0);
}

/** A page of all that was stated or looked up, newest first, beginning with the entry `from`. */
export function lookBack(from: number, { lines, rules }: Past, room: number): ShownPast {
  const entries = [...rules, ...lines.filter(({ role }) => role !== "reply").reverse()];
  const isLine = (entry: Line | Statement): entry is Line => "role" in entry;
  const page = fitting(entries.slice(from), room, (entry) => (isLine(entry) ? fully(entry) : ruleLine(entry)));
  const end = from + page.length;
  const pagedRules = page.filter((entry): entry is Statement => !isLine(entry));
  return contextOf(pagedRules, page.filter(isLine), fully, end < entries.length ? end : undefined);
}
