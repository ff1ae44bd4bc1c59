// What a model is told at a start: every rule, and a short account of the present work.

import { quote } from "../../core/model/wording.js";
import type { Brief, Item, Overview } from "../../index.js";
import { suggested } from "../invocation.js";
import { isMadeByHooks } from "../names.js";
import { staleChecks } from "../project/checks.js";
import { RULES_HEADING } from "../project/rule-files.js";
import { contentSeen } from "../project/seen.js";
import { MOST_CONTEXT, within } from "./answer.js";
import { CORRECTED_HEADING, correctedWords } from "./corrected.js";
import type { HookEvent } from "./event.js";
import type { Host } from "./hosts/host.js";
import { missingRules } from "./loading.js";
import { withoutOwnScope } from "./news.js";
import { doubtLines, howToSettle } from "./questions.js";
import { promptsWithin } from "./recalled.js";
import type { HookSession } from "./session.js";
import { pendingNote } from "./tracking.js";
import { readAgain, type WaitingWithLines, waitingNote } from "./waiting.js";

type Section = Brief["sections"][number];

const TITLE = "# From this project's reliance ledger";
/** For all but the rules, the goal and what is pinned. More would be history, and would push the work out of mind. */
const ROOM_FOR_WORK = 2300;
const LATEST_CALLS = 3;
/** Rules that were only heard leave this much for the work and the prompts. */
const LEAST_BESIDE_HEARD = 4000;
const REQUIRED = ["goal", "rules", "pinned"];
/** A brief lists these from the oldest. */
const NEWEST_LAST = ["done", "standing"];

const block = (heading: string, body: string): string => body && `${heading}\n${body}`;
const linesOf = (section: Section | undefined): string[] => section?.entries.map(({ line }) => line) ?? [];

/** For rules that cannot fit: a warning, and then as many whole lines as do fit. */
export function cutShort(host: Host, rules: readonly string[], others: readonly string[], room = MOST_CONTEXT): string {
  const areRulesCut = host.sizeOf(rules.join("\n")) > room - 500;
  const what = areRulesCut ? "rules in force" : "rules and criteria";
  const warning =
    `WARNING: the ${what} exceed this hook's size limit, so only some are below. All of them bind you. ` +
    `Before you act, read them in full: call the \`brief\` tool, or run ${suggested("brief")}.`;
  const top = `${warning}\n\n${RULES_HEADING}`;
  return `${top}\n${within(host, room - host.sizeOf(top) - 1, areRulesCut ? rules : [...rules, ...others])}`;
}

/** What the opening is made from. */
interface PresentWork {
  readonly status: Overview;
  readonly waiting: readonly WaitingWithLines[];
}

/** The parts of the present work that the hooks know best, most important first, each given the room that is left. */
function ownParts(session: HookSession, brief: Brief, { status, waiting }: PresentWork): ((room: number) => string)[] {
  const { ledger, seen, host } = session;
  const list = (heading: string, most: number, lines: readonly string[]) => (room: number) =>
    lines.length > 0 ? block(heading, within(host, Math.min(most, room - heading.length - 1), lines)) : "";
  const headingOf = (name: string): string => brief.sections.find((each) => each.name === name)?.heading ?? "";
  const calls = ledger.items({ kind: "effect", prefix: "call:", newestFirst: true, limit: 4 * LATEST_CALLS });
  const done = calls
    .filter(({ phase }) => phase === "done")
    .filter(({ title }, at, all) => all.findIndex((other) => other.title === title) === at)
    .slice(0, LATEST_CALLS);
  const inDoubt = session.inDoubt(status);
  const changed = seen.all.filter((file) => contentSeen(file).news && !waiting.some(({ rule }) => rule.id === file.id));
  return [
    (room) => {
      const text = list(headingOf("inDoubt"), 700, doubtLines(session, inDoubt))(room - 400);
      return text && `${text}\n${howToSettle(inDoubt)}`;
    },
    (room) => block("## Files to look at again", waitingNote(host, waiting, Math.min(1300, room - 30))),
    () => pendingNote(session),
    list(CORRECTED_HEADING, 500, correctedWords(session)),
    () => block("## Files to read again", readAgain(changed)),
    list(
      "## Checks to run again",
      600,
      Array.from(staleChecks(session).values(), (line) => `- ${line}`),
    ),
    list(
      "## Last done outside, latest first (do not repeat one unless what it acts on has changed)",
      400,
      done.map(({ title, provenance }) => `- ${quote(title)} on ${provenance.time.slice(0, 10)}`),
    ),
  ];
}

/** A section of the brief with as many of its lines as fit, or nothing. */
function trimmed(host: Host, { name, heading, entries }: Section, room: number): string {
  const lines = entries
    .filter(({ id }) => name !== "stale" || !isMadeByHooks(id ?? ""))
    .map(({ line }) => withoutOwnScope(line));
  const isReversed = NEWEST_LAST.includes(name);
  const kept = within(host, room - host.sizeOf(heading) - 1, isReversed ? lines.toReversed() : lines).split("\n");
  return kept[0].startsWith("… and") ? "" : block(heading, (isReversed ? kept.reverse() : kept).join("\n"));
}

/** How the brief's lines begin that say again what the hooks' own parts do. */
function openingsOfRepeats({ ruleFiles }: HookSession, waiting: readonly WaitingWithLines[]): string[] {
  const { pending } = ruleFiles;
  return [...waiting.map(({ rule: { id } }) => `- [${id} v`), ...(pending ? [`- The proposal ${pending.id} `] : [])];
}

function presentWork(session: HookSession, brief: Brief, standing: PresentWork, most: number): string[] {
  const { host } = session;
  const repeats = openingsOfRepeats(session, standing.waiting);
  const isNew = ({ line }: Section["entries"][number]): boolean => !repeats.some((each) => line.startsWith(each));
  const rest = brief.sections
    .filter(({ name }) => ![...REQUIRED, "inDoubt", "review", "counts"].includes(name))
    .map((section) => ({ ...section, entries: section.entries.filter(isNew) }));
  const makers = [
    ...ownParts(session, brief, standing),
    // Each leaves something for those after it.
    ...rest.map((section, at) => (room: number) => trimmed(host, section, at < rest.length - 1 ? room * 0.6 : room)),
  ];
  const parts: string[] = [];
  let room = most;
  for (const make of makers) {
    const part = make(room);
    if (part === "" || host.sizeOf(part) + 2 > room) continue;
    parts.push(part);
    room -= host.sizeOf(part) + 2;
  }
  return parts;
}

/** The text for a start, and whether all the rules are in it. */
export function opening(session: HookSession, event: HookEvent<"SessionStart">, standing: PresentWork, room: number) {
  const { host } = session;
  const include = ({ id, kind, rewound }: Pick<Item, "id" | "kind" | "rewound">): boolean =>
    rewound ? !isMadeByHooks(id) || id.startsWith("edit:") : !isMadeByHooks(id) && kind !== "instruction";
  const brief = session.brief(include);
  const [goal, , pinned] = REQUIRED.map((name) => brief.sections.find((section) => section.name === name));
  const missing = missingRules(session, event, brief);
  const rules = missing.map(({ line }) => line);
  const [goals, pins] = [goal, pinned].map((section) => block(section?.heading ?? "", linesOf(section).join("\n")));
  const fixed = [TITLE, goals, block(RULES_HEADING, rules.join("\n")), pins].filter(Boolean).join("\n\n");
  // What may have happened outside matters even where the rules leave no room.
  const least = brief.sections.some(({ name }) => name === "inDoubt") ? 600 : 0;
  const isWhole = host.sizeOf(fixed) <= room - least;
  const formal =
    host.sizeOf(missing.flatMap(({ line, rank }) => (rank === 0 ? line : [])).join("\n") + goals + pins) + 800;
  const forRules = Math.min(room - least, Math.max(formal, room - LEAST_BESIDE_HEARD));
  const parts = [isWhole ? fixed : cutShort(host, rules, `${goals}\n${pins}`.split("\n").filter(Boolean), forRules)];
  const left = (): number => room - host.sizeOf(parts.join("\n\n")) - 2;
  const hasLost = event.source === undefined || event.source === "compact";
  parts.push(...presentWork(session, brief, standing, Math.min(ROOM_FOR_WORK, left())));
  if (hasLost) parts.push(promptsWithin(session, left()));
  const text = parts.filter(Boolean).join("\n\n");
  return { text: text === TITLE ? "" : text, isWhole };
}
