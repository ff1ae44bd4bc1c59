import { firstFew } from "../../core/model/wording.js";
import type { Action } from "../calls/action.js";
import { sharedTopics, topicsOf } from "../text/words.js";
import { once, type Suggestion, suggestion } from "./infer.js";
import { pushWithin } from "./memory.js";
import { topicsOfCall } from "./terms.js";

/** An instruction, and the message that it is a sentence of. */
export interface Rule {
  readonly id: string;
  readonly text: string;
  readonly messageId?: string;
  /** The user stated it outright, so only the user changes it. */
  readonly isFormal?: boolean;
}

const RULES_KEPT = 100;
const TOPIC_LENGTH = 2000;

/** The latest instructions that nobody has corrected. */
export class Standing {
  readonly #rules: (Rule & { topics: ReadonlyMap<string, string> })[] = [];

  get rules(): readonly Rule[] {
    return this.#rules;
  }

  add(rule: Rule): void {
    pushWithin(this.#rules, { ...rule, topics: topicsOf(rule.text.slice(0, TOPIC_LENGTH)) }, RULES_KEPT);
  }

  /** Notes that a rule was said again, so that work asked for by the later message rests on it too. */
  restate(text: string, messageId: string): boolean {
    const at = this.#rules.findIndex((rule) => rule.text === text);
    if (at >= 0) this.add({ ...this.#rules.splice(at, 1)[0], messageId });
    return at >= 0;
  }

  /** The rule from an earlier message that shares most with a sentence, and at least this part of its own words. */
  closest(sentence: string, messageId: string, leastShare: number): Rule | undefined {
    const topics = topicsOf(sentence);
    const scored = this.#rules
      .filter((rule) => rule.messageId !== messageId)
      .map((rule) => ({ rule, share: sharedTopics(rule.topics, topics).length / rule.topics.size }))
      .filter(({ share }) => share > 0 && share >= leastShare);
    return scored.sort((a, b) => a.share - b.share).at(-1)?.rule;
  }

  drop({ id }: Rule): void {
    const at = this.#rules.findIndex((rule) => rule.id === id);
    if (at >= 0) this.#rules.splice(at, 1);
  }

  /** Adds the rules stated in the messages relied on and, for an effect, any other that speaks of what it does. */
  bind(members: readonly Suggestion[], action?: Action): Suggestion[] {
    if (this.#rules.length === 0) return [...members];
    const relied = new Set(members.map((member) => member.id));
    const topics = action?.nature === "effect" ? topicsOfCall(action) : new Map();
    const bound = this.#rules.flatMap(({ id, messageId, topics: own }) => {
      if (messageId && relied.has(messageId))
        return [suggestion(id, "constraint", "it is part of a turn that is relied on")];
      const shared = sharedTopics(own, topics);
      return shared.length > 0 ? [suggestion(id, "constraint", `the call speaks of its ${firstFew(shared)}`)] : [];
    });
    return once([...members, ...bound]);
  }
}
