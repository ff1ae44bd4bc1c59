import { firstFew } from "../../core/model/wording.js";
import type { Action } from "../action.js";
import { leavesOf } from "../text/values.js";
import { sharedTopics, topicsOf } from "../text/words.js";
import { once, type Suggestion, suggestion } from "./infer.js";
import { pushWithin } from "./memory.js";

/** An instruction, and the message that it is a sentence of. */
export interface Rule {
  readonly id: string;
  readonly text: string;
  readonly messageId?: string;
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

interface KeptRule extends Rule {
  readonly topics: ReadonlyMap<string, string>;
}

/** The latest rules, which calls may rely on. */
export class RecentRules {
  readonly #rules: KeptRule[] = [];

  add(rule: Rule): void {
    pushWithin(this.#rules, { ...rule, topics: topicsOf(rule.text.slice(0, TOPIC_LENGTH)) }, RULES_KEPT);
  }

  /** Notes that a rule was said again, so that work asked for by the later message rests on it too. */
  restate(text: string, messageId: string): void {
    const at = this.#rules.findIndex((rule) => rule.text === text);
    if (at >= 0) this.add({ ...this.#rules.splice(at, 1)[0], messageId });
  }

  /** Adds the rules stated in the messages relied on and, for an effect, any other that speaks of what it does. */
  bind(members: readonly Suggestion[], action?: Action): Suggestion[] {
    if (this.#rules.length === 0) return [...members];
    const relied = new Set(members.map((member) => member.id));
    const topics = action?.nature === "effect" ? topicsOfCall(action) : new Map();
    for (const topic of topics.keys()) {
      if (this.#rules.filter((rule) => rule.topics.has(topic)).length > MOST_RULES_WITH_WORD) topics.delete(topic);
    }
    const bound = this.#rules.flatMap(({ id, messageId, topics: own }) => {
      if (messageId && relied.has(messageId))
        return suggestion(id, "constraint", "it is part of a turn that is relied on");
      const shared = sharedTopics(own, topics);
      return shared.length > 0 ? suggestion(id, "constraint", `the call speaks of its ${firstFew(shared)}`) : [];
    });
    return once([...members, ...bound]);
  }
}
