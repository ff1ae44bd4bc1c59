import { quote, some } from "../../model/wording.js";
import type { Action } from "../calls/action.js";
import { sharedTopics, topicsOf } from "../text/words.js";
import type { Edge, Memory, Turn } from "./memory.js";

const ASSENT =
  /^\W{0,4}(?:yes|yeah|yep|ok|okay|sure|correct|confirm(?:ed)?|i confirm|lgtm|go (?:ahead|on)|do it|continue|proceed|please (?:do|proceed|go ahead|continue)|(?:that |it )?(?:sounds|looks) (?:good|great|right))\b/i;
const ASKING = /\?|\bplease (?:confirm|let me know|provide|specify|choose|tell)\b/i;
const LISTING = /^[ #*]{0,6}(?:\d+[.)]|[-*•]) /m;

const isAssent = (turn: Turn): boolean => ASSENT.test(turn.text);

/** The user's latest turn, which the call answers. */
export function request(memory: Memory): Edge[] {
  const turn = memory.turns.at(-1);
  if (!turn) return [];
  const rule = isAssent(turn) && turn.prompt !== "" ? "confirmation" : "request";
  return [{ source: turn, rule, evidence: `the latest turn: ${quote(turn.text)}` }];
}

/** The turns since the last effect that an earlier turn brought about: the present matter. */
function openTurns(memory: Memory): Turn[] {
  const latest = memory.turns.at(-1)?.order ?? 0;
  const closing = memory.outcomes.findLast(
    ({ action, failed, order }) => action.nature === "effect" && !failed && order < latest,
  );
  return memory.turns.filter((turn) => turn.order > (closing?.order ?? 0));
}

/** A "yes" or an answer to a question does not say what is wanted. An earlier turn did. */
export function earlierRequest(action: Action, memory: Memory): Edge[] {
  const latest = memory.turns.at(-1);
  if (!latest || (action.nature !== "effect" && !(isAssent(latest) && latest.topics.size <= 2))) return [];
  if (!isAssent(latest) && !ASKING.test(latest.prompt)) return [];
  const open = openTurns(memory).slice(0, -1);
  const candidates = open.length > 0 ? open : memory.turns.slice(0, -1);
  const [verb] = topicsOf(action.name.split("__").at(-1) ?? "").keys();
  const shared = (turn: Turn): string[] => sharedTopics(turn.topics, latest.promptTopics);
  const asked = candidates.findLast((turn) => turn.topics.has(verb) && !isAssent(turn));
  const agreed = candidates.reduce<Turn | undefined>(
    (best, turn) =>
      !isAssent(turn) && shared(turn).length >= Math.max(1, best ? shared(best).length : 0) ? turn : best,
    undefined,
  );
  const edges: Edge[] = [];
  if (asked)
    edges.push({ source: asked, rule: "request", evidence: `it asks to ${quote(asked.topics.get(verb) ?? "")}` });
  if (agreed)
    edges.push({
      source: agreed,
      rule: "request",
      evidence: `the agent's proposal repeats its ${some(shared(agreed))}`,
    });
  const before = candidates.findLast((turn) => !isAssent(turn));
  if (edges.length === 0 && before)
    edges.push({ source: before, rule: "request", evidence: `what was then agreed to: ${quote(before.text)}` });
  return edges;
}

/** The user's reply to a list that the agent drew from a result, where the call uses that result. */
export function choice(memory: Memory, known: readonly Edge[]): Edge[] {
  const used = new Set(known.map((edge) => edge.source));
  return memory.turns.flatMap((turn, at) => {
    const since = memory.turns[at - 1]?.order ?? 0;
    const listed = memory.outcomes.findLast(
      (outcome) =>
        used.has(outcome) && outcome.action.nature === "lookup" && outcome.order > since && outcome.order < turn.order,
    );
    if (!listed || !LISTING.test(turn.prompt) || !ASKING.test(turn.prompt)) return [];
    return [{ source: turn, rule: "choice", evidence: `it answers a list drawn from ${quote(listed.action.name)}` }];
  });
}

/** What the user answered when the agent asked through a tool, as when a plan is approved. */
export function approval(action: Action, memory: Memory): Edge[] {
  const since = memory.turns.at(-1)?.order ?? 0;
  const source = memory.outcomes.findLast((outcome) => outcome.action.nature === "question" && outcome.order > since);
  if (!source || action.nature !== "effect") return [];
  return [{ source, rule: "confirmation", evidence: `the answer to ${quote(source.action.name)}` }];
}
