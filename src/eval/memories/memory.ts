import type { Entry } from "../tasks/entry.js";

/** A memory system under test. The agent sees the text that `context` and `search` return, and nothing else. */
export interface Memory {
  /** Called with each line of the story, in order. */
  observe(entry: Entry): unknown;
  /** A session ends. With `handedOver`, another agent takes those decisions on. */
  endSession?(handedOver?: readonly string[]): unknown;
  /** What the agent starts with. Whatever this leaves of the budget is there for `search`. */
  context(prompt: string): string | Promise<string>;
  /** The agent looks something up, and asks again for as long as it wants more and gets more. */
  search?(words: string): string | Promise<string>;
  close?(): unknown;
}

/** What every architecture is given. */
export interface Allowance {
  /** For `context` and all searches together. Lines past it are cut. */
  readonly maxTokens: number;
  /** Has the agent shorten a text, for someone who takes on the decisions in `focus`. */
  summarize(text: string, maxTokens: number, focus?: readonly string[]): Promise<string>;
}

/** Makes an empty memory. It is called once for each trial. */
export type Architecture = (allowance: Allowance) => Memory | Promise<Memory>;
