import type { EventName } from "./event.js";

/** How one host differs from the others. All send the same events. */
export interface HostTraits {
  /** A text's size, in the units of `MOST_CONTEXT`. */
  sizeOf(text: string): number;
  /** Whether a hook can have the person asked about a call. */
  readonly canAsk: boolean;
}

export const TRAITS = {
  "claude-code": { sizeOf: (text) => text.length, canAsk: true },
  // It allows 2,500 tokens, and takes four bytes for one.
  codex: { sizeOf: (text) => Buffer.byteLength(text), canAsk: false },
} as const satisfies Record<string, HostTraits>;

export type Host = keyof typeof TRAITS;
export const HOSTS = Object.keys(TRAITS) as Host[];

/** Past this, a host gives the model only a preview of a hook's text. */
export const MOST_CONTEXT = 10_000;

/** What a hook prints. Codex refuses an answer with any field that it does not know. */
export interface Answer {
  /** Shown to the person. */
  readonly systemMessage?: string;
  readonly decision?: "block";
  readonly reason?: string;
  readonly hookSpecificOutput?: {
    readonly hookEventName: EventName;
    /** Shown to the model. */
    readonly additionalContext?: string;
    readonly permissionDecision?: "ask" | "deny";
    readonly permissionDecisionReason?: string;
  };
}

export function tellModel(hookEventName: EventName, text: string): Answer {
  return text ? { hookSpecificOutput: { hookEventName, additionalContext: text } } : {};
}

/** Whole lines, for as long as they fit in `room`, and then a count of the rest. */
export function within(host: HostTraits, room: number, lines: readonly string[]): string {
  const rest = (count: number): string => `… and ${count} more.`;
  const kept: string[] = [];
  let left = room - host.sizeOf(rest(lines.length));
  for (const line of lines) {
    const size = host.sizeOf(line) + 1;
    if (size > left) continue;
    kept.push(line);
    left -= size;
  }
  return [...kept, ...(kept.length < lines.length ? [rest(lines.length - kept.length)] : [])].join("\n");
}
