import { firstFew, quote } from "../../core/model/wording.js";
import type { Action } from "../action.js";
import type { Value } from "../text/values.js";
import { sharedTopics, topicsOf } from "../text/words.js";
import { edgeTo, type InferredEdge, type RecentPast, type UserTurn } from "./memory.js";

const ASSENT =
  /^\W{0,4}(?:yes|yeah|yep|ok|okay|sure|correct|confirm(?:ed)?|i confirm|lgtm|go (?:ahead|on)|do it|continue|proceed|please (?:do|proceed|go ahead|continue)|(?:that |it )?(?:sounds|looks) (?:good|great|right))\b/i;
const ASKING = /\?|\bplease (?:confirm|let me know|provide|specify|choose|tell)\b/i;
const ASKING_DETAILS = /\b(?:provide|specify|tell me|give me|share|what(?: is|'s) (?:your|the))\b/i;
const FIELD_NAME = /"\w{1,60}":/g;
const RECORD_LENGTH = 8000;
const LISTING = /^[ #*]{0,6}(?:\d+[.)]|[-*•]) /m;

const isAssent = (turn: UserTurn): boolean => ASSENT.test(turn.text);

/** Whether a turn is beside the point of a call. An edit or a command shows too little of what bore on it to tell. */
function isBeside(turn: UserTurn, action: Action): boolean {
  if (!turn.isInterjected || turn.topics().size <= 2 || action.isShell || action.files.length > 0) return false;
  const called = topicsOf(`${action.name} ${Object.keys(Object(action.input)).join(" ")}`);
  return sharedTopics(called, turn.topics()).length === 0;
}

/** The user's latest turn that the call answers. */
export function latestRequest(memory: RecentPast, action?: Action): InferredEdge[] {
  const turn = memory.turns.findLast((each) => !action || !isBeside(each, action));
  if (!turn) return [];
  const rule = isAssent(turn) && turn.prompt !== "" ? "confirmation" : "request";
  const which = turn === memory.turns.at(-1) ? "turn" : "request";
  return [{ source: turn, rule, evidence: `the latest ${which}: ${quote(turn.text)}` }];
}

/** Whether the latest turn only answers the agent's request for details. */
function givesDetails(turn: UserTurn | undefined): turn is UserTurn {
  return turn !== undefined && ASKING_DETAILS.test(turn.prompt);
}

/** A lookup that takes nothing from an answer, and would have been made without it, does not rely on it. */
export function ignoresAnswer(action: Action, memory: RecentPast, flowed: readonly InferredEdge[]): boolean {
  const turn = memory.turns.at(-1);
  if (action.nature !== "lookup" || action.isShell || action.files.length > 0 || !givesDetails(turn)) return false;
  if (flowed.length === 0 || flowed.some((edge) => edge.source === turn)) return false;
  // The answer may pick a record by its name, where the call gives the record's id.
  const own = topicsOf(action.name);
  const records = memory.outcomes.filter((outcome) => flowed.some((edge) => edge.source === outcome));
  const topics = records.flatMap(({ text }) => [
    ...topicsOf(text.slice(0, RECORD_LENGTH).replace(FIELD_NAME, "")).keys(),
  ]);
  return !topics.some((topic) => turn.topics().has(topic) && !own.has(topic));
}

/** The turns since the last effect that an earlier turn brought about: the present matter. */
function openTurns(memory: RecentPast): UserTurn[] {
  const closing = memory.outcomes.findLast(
    ({ action, failed, order }) => action.nature === "effect" && !failed && order < memory.turnOrder,
  );
  return memory.turns.filter((turn) => turn.order > (closing?.order ?? 0));
}

/** A "yes" or an answer to a question does not say what is wanted. An earlier turn did. */
export function earlierRequest(action: Action, memory: RecentPast): InferredEdge[] {
  const latest = memory.turns.at(-1);
  if (!latest) return [];
  const saysNothing =
    (isAssent(latest) && latest.topics().size <= 2) || (givesDetails(latest) && action.values.length === 0);
  if (action.nature !== "effect" && !saysNothing) return [];
  if (!isAssent(latest) && !ASKING.test(latest.prompt)) return [];
  const open = openTurns(memory).slice(0, -1);
  const candidates = open.length > 0 ? open : memory.turns.slice(0, -1);
  const [verb] = topicsOf(action.name.split("__").at(-1) ?? "").keys();
  const proposed = topicsOf(latest.prompt);
  const shared = (turn: UserTurn): string[] => sharedTopics(turn.topics(), proposed);
  const requests = candidates.filter((turn) => !isAssent(turn));
  const asked = requests.findLast((turn) => turn.topics().has(verb));
  const most = Math.max(1, ...requests.map((turn) => shared(turn).length));
  const agreed = requests.findLast((turn) => shared(turn).length === most);
  const before = !asked && !agreed && requests.at(-1);
  const previous = open.at(-1);
  const first = previous && isAssent(latest) && isAssent(previous) && shared(previous).length > 0 && previous;
  return [
    ...edgeTo(asked, "request", (turn) => `it asks to ${quote(turn.topics().get(verb) ?? "")}`),
    ...edgeTo(agreed, "request", (turn) => `the agent's proposal repeats its ${firstFew(shared(turn))}`),
    ...edgeTo(before, "request", (turn) => `what was then agreed to: ${quote(turn.text)}`),
    ...edgeTo(first, "confirmation", (turn) => `it agreed to ${firstFew(shared(turn))} first`),
  ];
}

/** The user's reply to a list that the agent drew from a result, where the call uses that result. */
export function choice(memory: RecentPast, known: readonly InferredEdge[]): InferredEdge[] {
  const used = new Set(known.map((edge) => edge.source));
  const lookups = memory.outcomes.filter((outcome) => used.has(outcome) && outcome.action.nature === "lookup");
  const replies = openTurns(memory).filter(({ prompt }) => LISTING.test(prompt) && ASKING.test(prompt));
  return replies.flatMap((turn) => {
    const since = memory.turns[memory.turns.indexOf(turn) - 1]?.order ?? 0;
    const list = lookups.findLast(({ order }) => order > since && order < turn.order)?.action.name;
    return list ? { source: turn, rule: "choice", evidence: `it answers a list drawn from ${quote(list)}` } : [];
  });
}

/** The turns that gave the names by which the agent explains a call, as in "Paying by transfer, per policy-7". */
export function citation(names: readonly Value[], memory: RecentPast): InferredEdge[] {
  return names.flatMap((name) => {
    const turn = memory.sourcesOf(name).findLast(({ isTurn }) => isTurn);
    return edgeTo(turn, "citation", () => `the agent cited its ${quote(name.written)}`);
  });
}

/** What the user answered when the agent asked through a tool, as when a plan is approved. */
export function approval(action: Action, memory: RecentPast): InferredEdge[] {
  if (action.nature !== "effect") return [];
  const answer = memory.outcomes.findLast((each) => each.action.nature === "question" && each.order > memory.turnOrder);
  return edgeTo(answer, "confirmation", (each) => `the answer to ${quote(each.action.name)}`);
}
