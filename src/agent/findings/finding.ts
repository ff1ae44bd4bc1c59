// A model may point at the user's words, and never supply them. Whoever makes a finding, it is checked here.
import type { Command } from "../../core/model/commands.js";
import { RelianceError } from "../../core/model/errors.js";
import type { Line } from "./dialogue.js";

/** Who made a finding: the judge, the agent's model through a tool, or the plain reader. */
export type Finder = "judge" | "model" | "plain";

/** What a rule comes with, beside its words. */
export interface Terms {
  readonly lasts?: "session" | "always";
  readonly forbids?: { readonly paths?: readonly string[]; readonly commands?: readonly string[] };
}

export interface RuleFinding extends Terms {
  readonly type: "rule";
  readonly words: string;
  /** By default, the latest message that has the words. */
  readonly in?: Line;
  /** It may bear on work that is done already. */
  readonly reachesBack?: boolean;
  /** The id of a rule that cannot be kept beside it. */
  readonly conflictsWith?: string;
}

export interface ChangeFinding {
  readonly type: "change";
  /** The old words, or the id of a rule, a value, a message or a call. With `wasIn`, no words mean the whole line. */
  readonly was: string;
  readonly wasIn?: Line;
  readonly now: string;
  readonly nowIn?: Line;
  /** For a rule. The default is that the new sentence replaces it. */
  readonly how?: "replaces" | "amends" | "lifts";
  /** A judge has read the message, and did not find the rule lifted. */
  readonly isContested?: boolean;
  /** The calls that were made on the old words. By default, those that show them. */
  readonly work?: readonly Line[];
}

/** An effect's result says, in prose, that it may not have happened. */
export interface DoubtFinding {
  readonly type: "doubt";
  readonly in: Line;
  readonly reason: string;
}

export type Finding = RuleFinding | ChangeFinding | DoubtFinding;

/** What a finding comes to. With no commands, the ledger says so already. */
export interface Ruling {
  readonly commands: readonly Command[];
  readonly does: "adds" | "revises" | "lifts" | "proposes" | "doubts";
  /** The rule, the value or the effect. */
  readonly id: string;
  /** The words that it goes by. */
  readonly now: string;
  readonly proposal?: string;
}

/** Refuses a finding, in words for a model. */
export function reject(problem: string): never {
  throw new RelianceError("invalid", problem, { outcome: "Nothing was changed." });
}
