// What a model is told at a start: every rule, and a short account of the present work.

import { excerpt } from "../../agent/text/excerpt.js";
import { outranks } from "../../core/model/authority.js";
import { literal, quote } from "../../core/model/wording.js";
import type { Brief, Item } from "../../index.js";
import { RULES_HEADING } from "../project/rule-files.js";
import { MOST_CONTEXT, within } from "./answer.js";
import { CORRECTED_HEADING, correctedWords } from "./corrected.js";
import type { Host } from "./hosts/host.js";
import { isHooks, ON_CORRECTIONS, waitingNote, withoutWorktree } from "./news.js";
import { howToSettle } from "./questions.js";
import type { Scene } from "./scene.js";
import { pendingNote } from "./tracking.js";

type Section = Brief["sections"][number];

const TITLE = "# From this project's reliance ledger";
/** For all but the rules, the goal and what is pinned. More would be history, and would push the work out of mind. */
const ROOM_FOR_WORK = 2300;
const LATEST_CALLS = 3;
/** These are given with the rules, as they stand now. */
const RULE_LINE = /^rule\b[^:\n]{0,65}:.*/gim;
const LATEST_PROMPTS = 12;
const LONGEST_PROMPT = 300;
const REQUIRED = ["goal", "rules", "pinned"];
/** A brief lists these from the oldest. */
const NEWEST_LAST = ["done", "standing"];

const block = (heading: string, body: string): string => body && `${heading}\n${body}`;
const linesOf = (section: Section | undefined): string[] => section?.entries.map(({ line }) => line) ?? [];

/** The rules' lines, less those that the host has loaded as they stand. A model's come last, to be the first cut. */
export function ruleLines({ session, ruleFiles }: Scene, brief: Brief, loaded: readonly string[]): string[] {
  const { filesOf } = ruleFiles;
  const entries = brief.sections.find(({ name }) => name === "rules")?.entries ?? [];
  const rules = entries.map(({ id, line }) => ({
    rule: session.ledger.get(id as string) as Item,
    line: withoutWorktree(line),
  }));
  // A host may keep a file as it was when the session began.
  const isLoaded = (rule: Item): boolean =>
    filesOf(rule).some((file) => loaded.includes(file)) &&
    rule.status === "valid" &&
    !rule.proposals &&
    (rule.version === 1 || rule.provenance.seq <= session.start || session.prompts().length === 0);
  const rank = ({ rule }: (typeof rules)[number]): number => (outranks(rule.authority, "agent") ? 0 : 1);
  return rules
    .filter(({ rule }) => !isLoaded(rule))
    .sort((a, b) => rank(a) - rank(b))
    .map(({ line }) => line);
}

/** For rules that cannot fit: a warning, and then as many whole lines as do fit. */
export function cutShort(host: Host, rules: readonly string[], others: readonly string[], room = MOST_CONTEXT): string {
  const areRulesCut = host.sizeOf(rules.join("\n")) > room - 500;
  const what = areRulesCut ? "rules in force" : "rules and criteria";
  const warning =
    `WARNING: the ${what} exceed this hook's size limit, so only some are below. All of them bind you. ` +
    "Before you act, read them in full: run `reliance brief` (or `npx reliance brief`), or call the `brief` tool.";
  const top = `${warning}\n\n${RULES_HEADING}`;
  return `${top}\n${within(host, room - host.sizeOf(top) - 1, areRulesCut ? rules : [...rules, ...others])}`;
}

/** The parts of the present work that the hooks know best, most important first, each given the room that is left. */
function ownParts(scene: Scene, brief: Brief): ((room: number) => string)[] {
  const { host, session } = scene;
  const { ledger, workspace, written } = session;
  const status = ledger.status();
  const list = (heading: string, most: number, lines: readonly string[]) => (room: number) =>
    lines.length > 0 ? block(heading, within(host, Math.min(most, room - heading.length - 1), lines)) : "";
  const headingOf = (name: string): string => brief.sections.find((each) => each.name === name)?.heading ?? "";
  const calls = ledger.items({ kind: "effect", prefix: "call:", newestFirst: true, limit: 4 * LATEST_CALLS });
  const done = calls
    .filter(({ phase }) => phase === "done")
    .filter(({ title }, at, all) => all.findIndex((other) => other.title === title) === at)
    .slice(0, LATEST_CALLS);
  const doubts = status.inDoubt.map((id) => `- ${quote((ledger.get(id) as Item).title)} (${literal(id)})`);
  const changed = workspace
    .changed()
    .map((file) => `- ${literal(workspace.nameOf(file))} ${file.status === "gone" ? "is gone" : "has changed"}`);
  const typed = session
    .prompts(LATEST_PROMPTS)
    .map(({ text, status }) => (status === "valid" ? text.replace(RULE_LINE, "").trim() : ""))
    .flatMap((text) => (text ? `- ${literal(excerpt(text, LONGEST_PROMPT))}` : []))
    .reverse();
  const latest = written.latest().map(literal);
  return [
    (room) => {
      const text = list(headingOf("inDoubt"), 700, doubts)(room - 200);
      return text && `${text}\n${howToSettle(status.inDoubt)}`;
    },
    (room) => block("## Files to look at again", waitingNote(host, written.waiting(status), Math.min(1000, room - 30))),
    () => pendingNote(scene),
    list(CORRECTED_HEADING, 500, correctedWords(scene)),
    // They may change a rule in words that no model has pointed at, and a summary may have lost them.
    list("## What the user typed last, latest first (go by it, where it changes a rule)", 700, typed),
    list("## Files that changed since they were read (read them again)", 500, changed),
    list(
      "## Last done outside, latest first (do not repeat one unless what it acts on has changed)",
      400,
      done.map(({ title, provenance }) => `- ${quote(title)} on ${provenance.time.slice(0, 10)}`),
    ),
    (room) => block("## Files last written", within(host, Math.min(250, room - 25), latest, ", ")),
  ];
}

/** A section of the brief with as many of its lines as fit, or nothing. */
function trimmed(host: Host, { name, heading, entries }: Section, room: number): string {
  const lines = entries
    .filter(({ id }) => name !== "stale" || !isHooks(id ?? ""))
    .map(({ line }) => withoutWorktree(line));
  const isReversed = NEWEST_LAST.includes(name);
  const kept = within(host, room - host.sizeOf(heading) - 1, isReversed ? lines.toReversed() : lines).split("\n");
  return kept[0].startsWith("… and") ? "" : block(heading, (isReversed ? kept.reverse() : kept).join("\n"));
}

/** How the brief's lines begin that say again what the hooks' own parts do. */
function openingsOfRepeats({ session, ruleFiles }: Scene): string[] {
  const withFiles = session.written.waiting().filter(({ reopened, review }) => reopened.length + review.length > 0);
  const { pending } = ruleFiles;
  return [
    ...withFiles.flatMap(({ rule: { id } }) => [`- [${id} v`, `- Done under ${id} `]),
    ...(pending ? [`- The proposal ${pending.id} `] : []),
  ];
}

function presentWork(scene: Scene, brief: Brief, most: number): string[] {
  const { host } = scene;
  const repeats = openingsOfRepeats(scene);
  const isNew = ({ line }: Section["entries"][number]): boolean => !repeats.some((each) => line.startsWith(each));
  const rest = brief.sections
    .filter(({ name }) => ![...REQUIRED, "inDoubt", "counts"].includes(name))
    .map((section) => ({ ...section, entries: section.entries.filter(isNew) }));
  const makers = [
    () => (brief.sections.some(({ name }) => name === "rules") ? ON_CORRECTIONS : ""),
    ...ownParts(scene, brief),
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

/** The text for a start, and whether all the rules are in it. `loaded` names the rule files that the host has shown. */
export function opening(scene: Scene, loaded: readonly string[]): { text: string; isWhole: boolean } {
  const { host, session } = scene;
  const include = ({ id, kind, rewound }: Pick<Item, "id" | "kind" | "rewound">): boolean =>
    rewound ? !isHooks(id) || id.startsWith("edit:") : !isHooks(id) && kind !== "instruction";
  const brief = session.ledger.brief({ scope: session.reach, countTokens: host.sizeOf, include });
  const [goal, , pinned] = REQUIRED.map((name) => brief.sections.find((section) => section.name === name));
  const rules = ruleLines(scene, brief, loaded);
  const [goals, pins] = [goal, pinned].map((section) => block(section?.heading ?? "", linesOf(section).join("\n")));
  const fixed = [TITLE, goals, block(RULES_HEADING, rules.join("\n")), pins].filter(Boolean).join("\n\n");
  // What may have happened outside matters even where the rules leave no room.
  const least = brief.sections.some(({ name }) => name === "inDoubt") ? 600 : 0;
  const isWhole = host.sizeOf(fixed) <= MOST_CONTEXT - least;
  const top = isWhole
    ? fixed
    : cutShort(host, rules, `${goals}\n${pins}`.split("\n").filter(Boolean), MOST_CONTEXT - least);
  const work = presentWork(scene, brief, Math.min(ROOM_FOR_WORK, MOST_CONTEXT - host.sizeOf(top)));
  return { text: top === TITLE && work.length === 0 ? "" : [top, ...work].join("\n\n"), isWhole };
}
