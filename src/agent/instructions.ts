import type { Command } from "../core/model/commands.js";
import { quote } from "../core/model/wording.js";
import { proposalOf, ruleRevision } from "./corrections/commands.js";
import { idFrom } from "./ids.js";
import { suggestion } from "./inference/infer.js";
import type { Rule, Standing } from "./inference/standing.js";
import type { Verdict } from "./judge/verdict.js";
import { forceOf, sentencesOf, soundsLikeCorrection } from "./text/constraints.js";
import { topicsOf } from "./text/words.js";
import type { Message } from "./transcript.js";

/** A compaction, and the earlier instructions that its summary does not hold word for word. */
export interface Compaction {
  readonly source: string;
  readonly kept: number;
  readonly lost: readonly { readonly id: string; readonly text: string }[];
}

type Words = Pick<Message, "text" | "source">;

const RULE_LINE = /^rule(?:[ \t][^\s:]{1,64})?:.*/gim;
/** With no word of correction, a rule replaces another only if it is much the same rule. */
const SHARE_TO_REPLACE = 0.6;

const squeeze = (text: string): string => text.replace(/\s+/g, " ");
const shapeOf = (sentence: string): string => [...topicsOf(sentence).keys()].join(" ");

/** Turns the user's constraints into instructions, and corrections of them into proposals. */
export class Instructions {
  readonly #standing: Standing;
  readonly #isLive: boolean;
  readonly #uncorrected = new Map<string, string>();

  /** A live rule is marked as heard, since one that is unverified would hold up the work that rests on it. */
  constructor(standing: Standing, { isLive = false } = {}) {
    this.#standing = standing;
    this.#isLive = isLive;
  }

  /** `formal` holds the rules on record from this message's `rule:` lines, which are then not read again. */
  statedIn({ text: whole, source }: Words, messageId: string, formal?: readonly Rule[], verdict?: Verdict): Command[] {
    for (const rule of formal ?? []) this.#standing.add(rule);
    const text = formal ? whole.replace(RULE_LINE, "") : whole;
    const commands: Command[] = [];
    let followsCorrection = false;
    for (const sentence of new Set(sentencesOf(text))) {
      const force = (verdict?.forceOf ?? forceOf)(sentence);
      const isCorrecting = soundsLikeCorrection(sentence);
      if (this.#standing.restate(sentence, messageId)) continue;
      const contradicts = verdict?.conflicts.flatMap(([each, rule]) => (each === sentence ? rule.id : [])) ?? [];
      const old = this.#correctedBy(sentence, messageId, isCorrecting || followsCorrection, force !== undefined);
      const id = idFrom("rule", messageId, sentence);
      followsCorrection = isCorrecting && !old;
      if (force) {
        commands.push({
          op: "record",
          id,
          kind: "instruction",
          text: sentence,
          force,
          authority: "user",
          ...(this.#isLive ? { heard: true } : { unverified: true }),
          ...(contradicts.length > 0 && { contradicts }),
          reliesOn: [suggestion(messageId, "sentence", "it is a sentence of this message")],
          source,
        });
        this.#standing.add({ id, text: sentence, messageId });
        this.#uncorrected.set(id, sentence);
      }
      if (!old) continue;
      commands.push(this.#proposal(old, { text: sentence, source }, messageId, force !== undefined));
      this.#standing.drop(old);
      this.#uncorrected.delete(old.id);
    }
    return commands;
  }

  /** Notes that a judge has found a rule to be corrected. */
  reword(rule: Rule): void {
    this.#standing.drop(rule);
    this.#standing.add(rule);
    if (this.#uncorrected.has(rule.id)) this.#uncorrected.set(rule.id, rule.text);
  }

  #proposal(old: Rule, { text, source }: Words, messageId: string, isRuleItself: boolean): Command {
    if (this.#isLive) return proposalOf(ruleRevision(old.id, text, messageId, old), messageId, true);
    return {
      op: "propose",
      id: idFrom("correction", messageId, text),
      // A new constraint stands already, so a wrong guess here cannot lose it.
      commands: [isRuleItself ? { op: "retract", id: old.id, source } : { op: "revise", id: old.id, text, source }],
      reason: `The user later said ${quote(text)}`,
      source,
    };
  }

  lostIn({ text, source }: Words): Compaction {
    const summary = squeeze(text);
    const lost = [...this.#uncorrected].filter(([, rule]) => !summary.includes(squeeze(rule)));
    return { source, kept: this.#uncorrected.size - lost.length, lost: lost.map(([id, text]) => ({ id, text })) };
  }

  #correctedBy(sentence: string, messageId: string, isCorrecting: boolean, isConstraint: boolean): Rule | undefined {
    if (isCorrecting) return this.#standing.closest(sentence, messageId, 0);
    const similar = isConstraint ? this.#standing.closest(sentence, messageId, SHARE_TO_REPLACE) : undefined;
    // "Never touch src/a" and "Never touch src/b" can both hold. Two limits on one thing cannot.
    const isLimit = (text: string): boolean => /\bonly\b|\d/i.test(text);
    const isRival =
      similar && (shapeOf(similar.text) === shapeOf(sentence) || (isLimit(similar.text) && isLimit(sentence)));
    return isRival ? similar : undefined;
  }
}
