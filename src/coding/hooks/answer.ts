import type { EventName } from "./event.js";
import type { Host } from "./hosts/host.js";

/** Past this, a host gives the model only a preview of a hook's text. */
export const MOST_CONTEXT = 10_000;
const MOST_FOR_PERSON = 2000;

/** What a hook prints. Codex refuses an answer with any field that it does not know. */
export interface HookAnswer {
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

export function tellModel(hookEventName: EventName, parts: readonly string[], separator = "\n"): HookAnswer {
  const text = parts.filter(Boolean).join(separator);
  return text ? { hookSpecificOutput: { hookEventName, additionalContext: text } } : {};
}

export function tellPerson(host: Host, lines: readonly string[]): HookAnswer {
  return lines.length > 0 ? { systemMessage: `reliance: ${linesWithin(host, MOST_FOR_PERSON, lines)}` } : {};
}

/** Whole lines, for as long as they fit in `room`, and then a count of the rest. */
export function linesWithin(host: Host, room: number, lines: readonly string[], separator = "\n"): string {
  const rest = (count: number): string => `… and ${count} more.`;
  const kept: string[] = [];
  let left = room - host.sizeOf(rest(lines.length));
  for (const line of lines) {
    const size = host.sizeOf(line) + separator.length;
    if (size > left) continue;
    kept.push(line);
    left -= size;
  }
  return [...kept, ...(kept.length < lines.length ? [rest(lines.length - kept.length)] : [])].join(separator);
}

/** The same under a heading, or nothing if there are no lines. */
export const listUnder = (host: Host, room: number, heading: string, lines: readonly string[]): string =>
  lines.length > 0 ? `${heading}\n${linesWithin(host, room - host.sizeOf(heading) - 1, lines)}` : "";
