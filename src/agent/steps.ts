import type { Json } from "../core/model/json.js";

/**
 * Whose words a message holds. Only `user` carries the user's authority: `host` is what the program around the
 * model put in, `summary` is a compaction, and `delegator` is the agent that started a delegated run.
 */
export type Speaker = "user" | "agent" | "host" | "summary" | "delegator";

export interface Place {
  /** The file, `#`, and the 0-based index of the message (for JSON Lines, of the line; for a trace, of the span). */
  readonly source: string;
  /** The delegated run that this belongs to, if any. */
  readonly thread?: string;
  /** The host's own name for the line, which stays the same when a resumed session copies it. */
  readonly key?: string;
}

export interface Message extends Place {
  readonly type: "message";
  readonly speaker: Speaker;
  readonly text: string;
  /** For a delegator's words: the id of the call that started the run, where the host's files show it. */
  readonly givenBy?: string;
}

export interface Call extends Place {
  readonly type: "call";
  /** The host's id for the call, or "" where it gives none. */
  readonly callId: string;
  /** The id by which the host's hooks know the call, where that is another. */
  readonly hookId?: string;
  readonly name: string;
  readonly input: Json;
}

export interface Result extends Place {
  readonly type: "result";
  /** Ids may be reused, so this means the latest open call that has it. */
  readonly callId: string;
  readonly text: string;
  /** `running` leaves the call open: more is to come. */
  readonly outcome: "done" | "failed" | "running";
  /** The host's own flag for failure. With neither this nor an exit code, the outcome was read from the text. */
  readonly isError?: boolean;
  readonly exitCode?: number;
  /** The user or the host would not let the call run, so it failed and did nothing. */
  readonly refused?: true;
}

/** What a call returned, and how it ended. `running` also stands for one that the host stopped watching. */
export type Ending = Pick<Result, "text" | "outcome" | "isError" | "exitCode" | "refused"> & {
  /** The command returned, and the host did not say with what status. */
  readonly lacksStatus?: boolean;
};

/** One thing that was said, called or returned. */
export type Step = Message | Call | Result;

/** A run as its host logged it. */
export interface Log {
  /** The host's id for the run, where it has one. */
  readonly session?: string;
  readonly steps: readonly Step[];
}
