// What a question shows of the past. The first look costs the same in any chat, and the judge asks if it needs more.
import { type Line, linesElsewhere, type Statement, statementsIn } from "../findings/dialogue.js";
import type { Session } from "../session.js";
import { LONGEST_PROMPT } from "./judge.js";
import { fitting, Labels, related, said, shown, sizeOf } from "./record.js";

const ROOM = { rules: 6000, recent: 1100, related: 700 } as const;
const LONGEST = { rule: 400, user: 300, call: 200, reply: 140 } as const;
const LONGEST_LOOKED_BACK = { user: 2000, call: 400, reply: 0 } as const;
const MOST_SEARCHED = 300;
/** A page of the past leaves this much for the task and for what is being read. */
const ROOM_BESIDE_PAGE = { message: 17_000, results: 19_000 } as const;
/** How much of the user's other chats a first look chooses from. */
const NEAR = { chats: 4, items: 50 } as const;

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
function firstLook(text: string, lines: readonly Line[], rules: readonly Statement[], isCut: boolean): ShownPast {
  const latest = lines.slice(-MOST_SEARCHED).reverse();
  const recent = fitting(latest, ROOM.recent, briefly);
  const older = latest.slice(recent.length).filter(({ role }) => role !== "reply");
  const chosen = [...recent, ...fitting(related(text, older.reverse(), searched), ROOM.related, briefly)];
  const shownRules = rulesFor(text, rules);
  const isShown = (line: Line): boolean =>
    line.role === "reply" || (chosen.includes(line) && briefly(line) === fully(line));
  const isWhole = !isCut && shownRules.length === rules.length && lines.every(isShown);
  return contextOf(shownRules, chosen, briefly, isWhole ? undefined : 0);
}

/** A page of all that was stated or looked up, newest first, beginning with the entry `from`. */
function lookBack(from: number, lines: readonly Line[], rules: readonly Statement[], room: number): ShownPast {
  const entries = [...rules, ...lines.filter(({ role }) => role !== "reply").reverse()];
  const isLine = (entry: Line | Statement): entry is Line => "role" in entry;
  const page = fitting(entries.slice(from), room, (entry) => (isLine(entry) ? fully(entry) : ruleLine(entry)));
  const end = from + page.length;
  const pagedRules = page.filter((entry): entry is Statement => !isLine(entry));
  return contextOf(pagedRules, page.filter(isLine), fully, end < entries.length ? end : undefined);
}

/** What came before the line that is being read, whose words are `text`: a first look, or else the page at `from`. */
export function pastShown(
  session: Session,
  subject: Line | undefined,
  text: string,
  lines: readonly Line[],
  from?: number,
): ShownPast {
  // Outside a conversation, only what an effect's result says of itself is read.
  if (!subject || !lines.some(({ role }) => role === "user")) return contextOf([], [], briefly);
  const isEarlier = ({ order }: Line | Statement): boolean => order < subject.order;
  const isMessage = subject.role === "user";
  const chats = isMessage ? session.otherChats() : [];
  const rules = isMessage ? statementsIn(session, lines, session.rules()).filter(isEarlier) : [];
  const earlier = lines.filter(isEarlier);
  const room = LONGEST_PROMPT - ROOM_BESIDE_PAGE[isMessage ? "message" : "results"];
  if (from !== undefined) return lookBack(from, [...linesElsewhere(chats), ...earlier], rules, room);

  const isCut =
    chats.length > NEAR.chats ||
    chats.some((chat) => session.ledger.count({ session: chat.name }) > NEAR.items) ||
    session.find({ limit: 1 })[0].id !== lines[0].id;
  return firstLook(text, [...linesElsewhere(chats.slice(-NEAR.chats), NEAR.items), ...earlier], rules, isCut);
}
