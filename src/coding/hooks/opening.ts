// What a model is told at a start: every rule, and a short account of the present work.
import { quote } from "../../core/model/wording.js";
import type { Brief, Overview } from "../../index.js";
import { suggested } from "../invocation.js";
import { isMadeByHooks } from "../names.js";
import { checksInQuestion } from "../project/checks.js";
import { RULES_HEADING } from "../project/rule-files.js";
import { linesWithin, listUnder, MOST_CONTEXT } from "./answer.js";
import type { HookEvent } from "./event.js";
import type { Host } from "./hosts/host.js";
import { missingRules } from "./loading.js";
import { withoutOwnScope } from "./news.js";
import { doubtLines, howToSettle } from "./questions.js";
import { correctedWords, promptsWithin } from "./recalled.js";
import type { HookSession } from "./session.js";
import { pendingNote } from "./tracking.js";
import { readAgain, waitingFor, waitingNote } from "./waiting.js";

/** Makes one part of the account of the present work, in the room that the parts before it have left. */
type PartMaker = (room: number) => string | Promise<string>;

const TITLE = "# From this project's reliance ledger";
const CORRECTED_HEADING = "## What the user has corrected";
const DOUBT_HEADING = "## May have happened (find out before doing any of it again)";
const DONE_HEADING = "## Last done outside, latest first (do not repeat one unless what it acts on has changed)";
/** For all but the rules, the goal and what is pinned. More would be history, and would push the work out of mind. */
const ROOM_FOR_WORK = 2300;
const LATEST_CALLS = 3;
/** Rules that were only heard leave this much for the work and the prompts. */
const LEAST_BESIDE_HEARD = 4000;
/** The sections of a brief that are given whole, or that the hooks word themselves. */
const GIVEN_OTHERWISE = ["goal", "rules", "pinned", "inDoubt", "review", "counts"];

const block = (heading: string, body: string): string => body && `${heading}\n${body}`;

/** The heading and the lines of one section of a brief, if it has that one. */
const sectionLines = ({ sections }: Brief, wanted: string): string[] =>
  sections.flatMap(({ name, heading, entries }) =>
    name === wanted ? [heading, ...entries.map(({ line }) => line)] : [],
  );

/** For rules that cannot fit: a warning, and then as many whole lines as do fit. */
function cutShort(host: Host, rules: readonly string[], others: readonly string[], room: number): string {
  const areRulesCut = host.sizeOf(rules.join("\n")) > room - 500;
  const what = areRulesCut ? "rules in force" : "rules and criteria";
  const warning =
    `WARNING: the ${what} exceed this hook's size limit, so only some are below. All of them bind you. ` +
    `Before you act, read them in full: call the \`brief\` tool, or run ${suggested("brief")}.`;
  return listUnder(host, room, `${warning}\n\n${RULES_HEADING}`, areRulesCut ? rules : [...rules, ...others]);
}

/** A subagent inherits nothing from the session's start. It gets what binds it, and none of the history. */
export function subagentOpening(session: HookSession, event: HookEvent): string {
  const [{ host }, brief] = [session, session.brief()];
  const rules = missingRules(session, event, brief).map(({ line }) => line);
  const others = ["goal", "pinned", "inDoubt"].flatMap((name) => sectionLines(brief, name));
  const corrected = correctedWords(session);
  if (corrected.length > 0) others.push(CORRECTED_HEADING, ...corrected);
  const whole = [block(RULES_HEADING, rules.join("\n")), ...others].filter(Boolean).join("\n");
  return host.sizeOf(whole) <= MOST_CONTEXT ? whole : cutShort(host, rules, others, MOST_CONTEXT);
}

function lastDone({ ledger }: HookSession): string[] {
  return ledger
    .items({ kind: "effect", prefix: "call:", newestFirst: true, limit: 4 * LATEST_CALLS })
    .filter(({ phase }) => phase === "done")
    .filter(({ title }, at, all) => all.findIndex((other) => other.title === title) === at)
    .slice(0, LATEST_CALLS)
    .map(({ title, provenance }) => `- ${quote(title)} on ${provenance.time.slice(0, 10)}`);
}

/** The brief's other sections, less the lines that begin as one of `repeats` does. Each leaves room for those after it. */
function otherSections(host: Host, { sections }: Brief, repeats: readonly string[]): PartMaker[] {
  const others = sections.filter(({ name }) => !GIVEN_OTHERWISE.includes(name));
  return others.map(({ name, heading, entries }, at) => (room) => {
    const lines = entries
      .filter(
        ({ id = "", line }) =>
          !(name === "stale" && isMadeByHooks(id)) && !repeats.some((each) => line.startsWith(each)),
      )
      .map(({ line }) => withoutOwnScope(line));
    // A brief lists these two from the oldest, and it is the oldest that are to be cut.
    const turned = (list: string[]): string[] => (name === "done" || name === "standing" ? list.toReversed() : list);
    const kept = linesWithin(host, room * (at < others.length - 1 ? 0.6 : 1) - host.sizeOf(heading) - 1, turned(lines));
    return kept.startsWith("… and") ? "" : block(heading, turned(kept.split("\n")).join("\n"));
  });
}

/** The parts of the present work, most important first. */
async function presentWork(session: HookSession, brief: Brief, status: Overview): Promise<PartMaker[]> {
  const { seen, host, ruleFiles } = session;
  const [waiting, inDoubt, { pending }] = [waitingFor(session, status), session.inDoubt(status), ruleFiles];
  const changes = waiting.map(({ rule }) => rule.id);
  const unread = seen.items(({ news }) => news !== undefined).filter(({ id }) => !changes.includes(id));
  const checks = (await checksInQuestion(session)).map((line) => `- ${line}`);
  const repeats = [...changes.map((id) => `- [${id} v`), ...(pending ? [`- The proposal ${pending.id} `] : [])];
  return [
    (room) => {
      const text = listUnder(host, Math.min(800, room - 400), DOUBT_HEADING, doubtLines(session, inDoubt));
      return text && `${text}\n${howToSettle(inDoubt)}`;
    },
    async (room) => block("## Files to look at again", await waitingNote(session, waiting, Math.min(1300, room - 30))),
    () => pendingNote(session),
    (room) => listUnder(host, Math.min(530, room), CORRECTED_HEADING, correctedWords(session)),
    () => block("## Files to read again", readAgain(unread)),
    (room) => listUnder(host, Math.min(620, room), "## Checks to run again", checks),
    (room) => listUnder(host, Math.min(490, room), DONE_HEADING, lastDone(session)),
    ...otherSections(host, brief, repeats),
  ];
}

/** The text for a start, and whether all the rules are in it. */
export async function opening(session: HookSession, event: HookEvent<"SessionStart">, status: Overview, room: number) {
  const { host } = session;
  const brief = session.brief(({ id, kind, rewound }) =>
    rewound ? !isMadeByHooks(id) || id.startsWith("edit:") : !isMadeByHooks(id) && kind !== "instruction",
  );
  const [goal, pinned] = ["goal", "pinned"].map((name) => sectionLines(brief, name));
  const missing = missingRules(session, event, brief);
  const rules = missing.map(({ line }) => line);
  const whole = [TITLE, goal.join("\n"), block(RULES_HEADING, rules.join("\n")), pinned.join("\n")]
    .filter(Boolean)
    .join("\n\n");
  // What may have happened outside matters even where the rules leave no room.
  const most = room - (session.inDoubt(status).length > 0 ? 600 : 0);
  const isWhole = host.sizeOf(whole) <= most;
  const formal = [...missing.flatMap(({ line, rank }) => (rank === 0 ? line : [])), ...goal, ...pinned];
  const forRules = Math.min(most, Math.max(host.sizeOf(formal.join("\n")) + 800, room - LEAST_BESIDE_HEARD));
  let text = isWhole ? whole : cutShort(host, rules, [...goal, ...pinned], forRules);
  const append = async (make: PartMaker, end: number): Promise<void> => {
    const left = end - host.sizeOf(text) - 2;
    const part = await make(left);
    if (part && host.sizeOf(part) <= left) text += `\n\n${part}`;
  };
  const endOfWork = Math.min(room, host.sizeOf(text) + ROOM_FOR_WORK);
  for (const make of await presentWork(session, brief, status)) await append(make, endOfWork);
  if ((event.source ?? "compact") === "compact") await append((left) => promptsWithin(session, left), room);
  return { text: text === TITLE ? "" : text, isWhole };
}
