import type { Inference } from "../../core/model/item.js";
import type { Action } from "../action.js";
import type { Value } from "../text/values.js";
import { approval, choice, citation, earlierRequest, ignoresAnswer, latestRequest } from "./conversation.js";
import { flow, subject } from "./flow.js";
import type { InferredEdge, RecentPast } from "./memory.js";
import { redirect, sameFile, workingTree } from "./work.js";

/** A member of a support set that nobody declared, with the rule and the evidence behind it. */
export interface Suggestion {
  readonly id: string;
  readonly version?: number;
  readonly inferred: Inference;
}

export function suggestion(id: string, rule: string, evidence: string): Suggestion {
  return { id, inferred: { rule, evidence } };
}

/** Each id once. Where several rules agree, the first explains. */
export function once(suggestions: readonly Suggestion[]): Suggestion[] {
  const byId = new Map<string, Suggestion>();
  for (const each of suggestions) if (!byId.has(each.id)) byId.set(each.id, each);
  return [...byId.values()];
}

function suggestionsOf(edges: readonly InferredEdge[]): Suggestion[] {
  const inOrder = edges.toSorted((a, b) => a.source.order - b.source.order);
  // What a lookup was about says little by itself, so the value that was taken from it is named too.
  const explain = ({ source, rule, evidence }: InferredEdge): string => {
    const taken = rule === "subject" && edges.find((edge) => edge.source === source && edge.rule === "value");
    return taken ? `${evidence}, and ${taken.evidence}` : evidence;
  };
  return once(inOrder.map((edge) => suggestion(edge.source.id, edge.rule, explain(edge))));
}

/** What a call relies on, by all the rules. `cited` holds the names in the words that came with it. */
export function inferCall(action: Action, memory: RecentPast, cited: readonly Value[] = []): Suggestion[] {
  const asked = latestRequest(memory, action);
  if (action.nature === "note") return suggestionsOf(asked);
  const acted = [
    ...redirect(action, memory),
    ...sameFile(action, memory),
    ...workingTree(action, memory),
    ...subject(action, memory),
    ...approval(action, memory),
  ];
  const talked = [...asked, ...earlierRequest(action, memory)];
  // A lookup that follows a correction shares ordinary words with the old answer by chance.
  const isChance = (value: Value): boolean =>
    value.isPlain && memory.isOnlyOutdated(value) && (action.nature !== "effect" || memory.wasAskedWith(value));
  const values = action.values.filter((value) => !isChance(value));
  const flowed = flow(values, memory, [...acted, ...talked]);
  const chosen = action.nature === "effect" ? choice(memory, [...acted, ...flowed]) : [];
  const heeded = ignoresAnswer(action, memory, flowed) ? [] : talked;
  return suggestionsOf([...acted, ...flowed, ...heeded, ...chosen, ...citation(cited, memory)]);
}

/** What the agent says relies on the request, and on the results that it has had since. */
export function inferReply(memory: RecentPast): Suggestion[] {
  const reported = memory.outcomes
    .filter((outcome) => outcome.order > memory.turnOrder)
    .map((source): InferredEdge => ({ source, rule: "report", evidence: "it was said after this result" }));
  return suggestionsOf([...latestRequest(memory), ...reported]);
}
