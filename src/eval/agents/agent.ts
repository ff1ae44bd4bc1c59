import type { Allowance } from "../memories/memory.js";
import type { Question } from "../tasks/episode.js";

/** The same for every architecture. */
export interface Tools {
  /** Absent where the memory cannot be searched. Returns nothing once the budget is spent. */
  readonly search?: (words: string) => Promise<string>;
  /** Asks the other side of an action, which may not be able to tell. */
  readonly happened: (action: string) => boolean | undefined;
}

export interface Answer {
  /** The decisions to make again, and the finished actions to review. */
  readonly reopen: readonly string[];
  readonly values: Readonly<Record<string, string | undefined>>;
  readonly rules: readonly string[];
  readonly run: readonly string[];
}

export interface Agent extends Pick<Allowance, "summarize"> {
  answer(question: Question, context: string, tools: Tools): Promise<Answer>;
}
