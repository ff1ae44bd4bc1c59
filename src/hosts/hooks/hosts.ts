import type { EventName } from "./event.js";

export const HOSTS = ["claude-code", "codex"] as const;
export type Host = (typeof HOSTS)[number];

/** Past this, a host gives the model only a preview of a hook's text. */
export const MOST_CONTEXT = 10_000;

/** Claude Code counts characters. Codex allows 2,500 tokens, and takes four bytes for one. */
export function sizeFor(host: Host, text: string): number {
  return host === "codex" ? Buffer.byteLength(text) : text.length;
}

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
export function within(host: Host, room: number, lines: readonly string[]): string {
  const rest = (count: number): string => `… and ${count} more.`;
  const kept: string[] = [];
  let left = room - sizeFor(host, rest(lines.length));
  for (const line of lines) {
    const size = sizeFor(host, line) + 1;
    if (size > left) continue;
    kept.push(line);
    left -= size;
  }
  return [...kept, ...(kept.length < lines.length ? [rest(lines.length - kept.length)] : [])].join("\n");
}
