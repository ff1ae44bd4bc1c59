import type { Log } from "../../agent/steps.js";
import { groupBy } from "../../core/model/collections.js";

/** The formats that can be read. */
export const FORMATS = [
  "claude-code",
  "codex",
  "gemini-cli",
  "swe-agent",
  "atif",
  "otel",
  "ai-sdk",
  "langchain",
  "openai-agents",
  "openai",
  "anthropic",
] as const;

/** A transcript's format. */
export type Format = (typeof FORMATS)[number];

/** One kind of thing in a file that was not understood. */
export interface NotUnderstood {
  readonly what: string;
  readonly count: number;
  /** Where the first one is. */
  readonly source: string;
}

/** A run in the one form that every reader gives. */
export interface Transcript extends Log {
  readonly format: Format;
  /** How many lines were not JSON, as a last line cut short is, and how many things were not understood. */
  readonly skipped: { readonly unreadable: number; readonly unknown: number };
  /** What was not understood, if anything. */
  readonly unread?: readonly NotUnderstood[];
  /** In a file with one chat to a line, each of them. They are recorded apart, and `steps` has the steps of all. */
  readonly chats?: readonly Transcript[];
}

type Skipped = Pick<Transcript, "skipped" | "unread">;

/** What these did not understand, together, with those of one kind added up. */
export function skippedIn(all: readonly Skipped[]): Skipped {
  const total = (count: keyof Transcript["skipped"]): number =>
    all.reduce((sum, { skipped }) => sum + skipped[count], 0);
  const each = all.flatMap(({ unread = [] }) => unread);
  const kinds = groupBy(each, ({ what }) => what).values();
  const unread = Array.from(kinds, (same) => ({ ...same[0], count: same.reduce((sum, { count }) => sum + count, 0) }));
  return {
    skipped: { unreadable: total("unreadable"), unknown: total("unknown") },
    ...(each.length > 0 && { unread }),
  };
}
