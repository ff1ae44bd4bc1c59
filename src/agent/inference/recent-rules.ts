import { addTo, removeFrom } from "../../core/model/collections.js";
import { firstFew } from "../../core/model/wording.js";
import type { Action } from "../action.js";
import { leavesOf } from "../text/values.js";
import { sharedTopics, type Topics, topicsOf } from "../text/words.js";
import { once, type Suggestion, suggestion } from "./infer.js";

/** An instruction, and the message that it is a sentence of. */
interface KeptRule {
  readonly id: string;
  readonly text: string;
  readonly messageId?: string;
  readonly topics: Topics;
}

const RULES_KEPT = 100;
/** A word that more rules have, such as "file", points at none of them. The call is still under them all, for review. */
const MOST_RULES_WITH_WORD = 12;
const TOPIC_LENGTH = 2000;

/** The words in `spring-hotel-plan` only label a thing. Those in a path say where it is. */
const LABEL = /^[\p{L}\p{N}]+(?:-[\p{L}\p{N}]+){2,}$/u;

/** What a call does, and to what. */
function topicsOfCall({ name, input }: Action): Map<string, string> {
  const leaves = leavesOf(input).flatMap(([, leaf]) => (LABEL.test(leaf) ? [] : leaf));
  return topicsOf([name, ...leaves].join(" ").slice(0, TOPIC_LENGTH));
}

/** The latest rules, which calls may rely on. */
export class RecentRules {
  readonly #rules: KeptRule[] = [];
  readonly #byTopic = new Map<string, Set<KeptRule>>();

  add(rule: Omit<KeptRule, "topics">): void {
    const kept = { topics: topicsOf(rule.text.slice(0, TOPIC_LENGTH)), ...rule };
    for (const topic of kept.topics.keys()) addTo(this.#byTopic, topic, kept);
    const oldest = this.#rules.push(kept) > RULES_KEPT && this.#rules.shift();
    if (oldest) for (const topic of oldest.topics.keys()) removeFrom(this.#byTopic, topic, oldest);
  }

  /** Notes that a rule was said again, so that work asked for by the later message rests on it too. */
  restate(text: string, messageId: string): void {
    const at = this.#rules.findIndex((rule) => rule.text === text);
    if (at >= 0) this.#rules.push(Object.assign(this.#rules.splice(at, 1)[0], { messageId }));
  }

  /** Adds the rules stated in the messages relied on and, for an effect, any other that speaks of what it does. */
  bind(members: readonly Suggestion[], action?: Action): Suggestion[] {
    if (this.#rules.length === 0) return [...members];
    const relied = new Set<string | undefined>(members.map((member) => member.id));
    const topics = action?.nature === "effect" ? topicsOfCall(action) : new Map();
    const spokenOf = new Set<KeptRule>();
    for (const topic of topics.keys()) {
      const rules = this.#byTopic.get(topic);
      if (!rules || rules.size > MOST_RULES_WITH_WORD) topics.delete(topic);
      else for (const rule of rules) spokenOf.add(rule);
    }
    const bound = this.#rules.filter((rule) => relied.has(rule.messageId) || spokenOf.has(rule));
    const evidenceOf = (rule: KeptRule): string =>
      relied.has(rule.messageId)
        ? "it is part of a turn that is relied on"
        : `the call speaks of its ${firstFew(sharedTopics(rule.topics, topics))}`;
    return once([...members, ...bound.map((rule) => suggestion(rule.id, "constraint", evidenceOf(rule)))]);
  }
}
