// Codex's commands: the wrapping around what they print, and those that outlive the call that started them.

import { fieldsOf, textOf } from "../../../agent/loose.js";
import type { Call, Place, Result } from "../../../agent/steps.js";
import { type CommandEnding, endingOf, insideWrapping, unfinished } from "../../../coding/logs/endings.js";
import { ended } from "./parsed.js";

/** Codex wraps what a tool returned, so bare words like these are its own. */
const BARE_FAILURE = /^(?:\w+ (?:verification )?failed\b|failed (?:in|to) )/;

/** How a call ended, with its text out of Codex's wrapping. */
export function unwrap(raw: string): CommandEnding {
  const ending = insideWrapping(raw) ?? endingOf(raw);
  return BARE_FAILURE.test(raw) ? { ...ending, outcome: "failed" } : ending;
}

/** Gives what a poll brings, exit code included, to the command that started the process. */
export class Processes {
  readonly #starters = new Map<string, string>();
  readonly #writes = new Map<string, { starter: string; isPoll: boolean }>();
  readonly #running = new Set<string>();

  call(step: Call): Call[] {
    const { session_id: process, chars } = fieldsOf(step.input);
    const starter = step.name === "write_stdin" ? this.#starters.get(textOf(process)) : undefined;
    if (starter === undefined) return [step];
    this.#writes.set(step.callId, { starter, isPoll: !chars });
    return chars ? [step] : [];
  }

  output(callId: string, { process, ...ending }: CommandEnding, place: Place): Result[] {
    const write = this.#writes.get(callId);
    this.#writes.delete(callId);
    if (!write && process) this.#starters.set(process, callId);
    const starter = write?.starter ?? callId;
    // A poll can fail by itself, which says nothing of the command.
    const hasEnded = ending.outcome !== "running" && (!write || ending.exitCode !== undefined);
    if (hasEnded) this.#running.delete(starter);
    else this.#running.add(starter);
    const own = ended(starter, hasEnded ? ending : unfinished(ending.text), place);
    if (!write || write.isPoll) return [own];
    const hasWritten = ending.outcome !== "failed" || hasEnded;
    return [ended(callId, { text: "", outcome: hasWritten ? "done" : "failed" }, place), own];
  }

  isRunning(callId: string): boolean {
    return this.#running.has(callId);
  }
}
