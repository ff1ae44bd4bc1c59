import type { Action } from "../calls/action.js";
import { leavesOf } from "../text/values.js";

/** Something that the user typed. `order` grows through a dialogue. */
export interface Utterance {
  readonly id: string;
  readonly order: number;
  readonly text: string;
  /** Where a transcript has it. */
  readonly source?: string;
  /** What the agent had just said, if that is known. */
  readonly prompt: string;
}

/** A call that the agent made. */
export interface Work {
  readonly id: string;
  readonly order: number;
  readonly action: Action;
  /** What it returned. */
  readonly text: string;
  /** The ids that it relies on directly. */
  readonly reliesOn: readonly string[];
  /** Values that flowed into it, where its arguments were not kept. */
  readonly evidence?: readonly string[];
  /** A correction has reached it already. */
  readonly isOutdated?: boolean;
}

/** A rule, or a value that has been corrected before. */
export interface Statement {
  readonly id: string;
  readonly text: string;
  /** When it got its present wording. */
  readonly order: number;
  /** What it said until then. */
  readonly earlier?: readonly string[];
  /** The user stated it outright, so only the user changes it. */
  readonly isFormal?: boolean;
}

/** What a correction can be about, each oldest first. A transcript and a live session give the same form. */
export interface Dialogue {
  readonly turns: readonly Utterance[];
  readonly work: readonly Work[];
  readonly rules: readonly Statement[];
  readonly values: readonly Statement[];
}

/** Words of the user's, as they were typed, and the message that has them. */
export interface Quotation {
  readonly text: string;
  readonly turn: Utterance;
  /** The message only asks for these words again. An earlier one has them. */
  readonly isRecalled?: boolean;
}

/** A value gets an item of its own when it is first corrected, and `work` then comes to rely on that item. */
export interface ValueCorrection {
  readonly id: string;
  /** Absent if the item exists already. */
  readonly was?: Quotation;
  readonly now: Quotation;
  readonly work: readonly Work[];
}

export interface RuleCorrection {
  readonly rule: Statement;
  readonly now: Quotation;
  /** The work that is known to go by the old wording. */
  readonly work: readonly Work[];
}

export type Correction = ValueCorrection | RuleCorrection;

export const argumentsOf = ({ input }: Action): string[] => leavesOf(input).map(([, leaf]) => leaf);
