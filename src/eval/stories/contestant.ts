import type { Cut, Round } from "./weave.js";

/** What every contestant is given. None is shown a label. */
export interface Means {
  /** No prompt may be longer. */
  readonly maxTokens: number;
  /** The tools whose calls have an effect outside. */
  readonly effects: readonly string[];
  /** Asks the model, and counts the tokens. */
  ask(prompt: string, schema: object): Promise<unknown>;
  /** Counts text that the contestant adds to the agent's own prompts. */
  charge(text: string): void;
}

/** One way to remember one conversation. */
export interface Contestant {
  hear(round: Round): Promise<void>;
  cut?(cut: Cut): Promise<void>;
  /** The numbers of the turns that it would not let pass as valid. */
  flagged(): Iterable<number>;
  close?(): Promise<void>;
}

export type MakeContestant = (means: Means) => Contestant | Promise<Contestant>;
