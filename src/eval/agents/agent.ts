import type { Allowance } from "../memories/memory.js";
import type { Question } from "../tasks/episode.js";
import type { Complete } from "./endpoint.js";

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

/** A language model, behind an endpoint or a file of answers. */
export interface Model {
  /** Reads after "the model". */
  readonly name: string;
  readonly complete: Complete;
  /** One question, whose answer is to be JSON that fits `schema`. `asker` says which part of an experiment wants it. */
  ask(question: { prompt: string; schema: object; asker?: Readonly<Record<string, string>> }): Promise<unknown>;
  /** It refuses if any question is still `Unanswered`, so that no figure rests on a missing answer. */
  close(): Promise<void>;
}

/** A file of answers has none to this question yet. What depends on it waits for the next run, and the rest goes on. */
export class Unanswered extends Error {}

export function unlessUnanswered(error: unknown): undefined {
  if (!(error instanceof Unanswered)) throw error;
}
