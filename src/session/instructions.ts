import type { Command } from "../model/commands.js";
import { quote } from "../model/wording.js";
import { idFrom } from "./ids.js";
import { suggestion } from "./inference/infer.js";
import type { Rule, Standing } from "./inference/standing.js";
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
  readonly #uncorrected = new Map<string, string>();

  constructor(standing: Standing) {
    this.#standing = standing;
  }

  /** `formal` holds the rules on record from this message's `rule:` lines, which are then not read again. */
  statedIn({ text: whole, source }: Words, messageId: string, formal?: readonly Rule[]): Command[] {
    for (const rule of formal ?? []) this.#standing.add(rule);
    const text = formal ? whole.replace(RULE_LINE, "") : whole;
    const commands: Command[] = [];
    let followsCorrection = false;
    for (const sentence of new Set(sentencesOf(text))) {
      const force = forceOf(sentence);
      const isCorrecting = soundsLikeCorrection(sentence);
      if (force && this.#standing.restate(sentence, messageId)) continue;
      const old = this.#correctedBy(sentence, messageId, isCorrecting || followsCorrection, force !== undefined);
      const id = idFrom("rule", messageId, sentence);
      followsCorrection = isCorrecting && !old;
      if (force) {
        const reliesOn = [suggestion(messageId, "sentence", "it is a sentence of this message")];
        commands.push({
          op: "record",
          id,
          kind: "instruction",
          text: sentence,
          force,
          authority: "user",
          unverified: true,
          reliesOn,
          source,
        });
        this.#standing.add({ id, text: sentence, messageId });
        this.#uncorrected.set(id, sentence);
      }
      if (!old) continue;
      commands.push({
        op: "propose",
        id: idFrom("correction", messageId, sentence),
        // A new constraint stands already, so a wrong guess here cannot lose it.
        commands: [
          force ? { op: "retract", id: old.id, source } : { op: "revise", id: old.id, text: sentence, source },
        ],
        reason: `The user later said ${quote(sentence)}`,
        source,
      });
      this.#standing.drop(old);
      this.#uncorrected.delete(old.id);
    }
    return commands;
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
