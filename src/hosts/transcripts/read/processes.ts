// Codex's commands: the wrapping around what they print, and those that outlive the call that started them.

import { fieldsOf, textOf, tryJson } from "../../../agent/loose.js";
import type { Call, Ending, Place, Result } from "../../../agent/steps.js";
import { exitCodeIn } from "../../../coding/calls/outcome.js";
import { endingOf, exited, unfinished } from "../../../coding/logs/endings.js";
import { ended } from "./parsed.js";

const HEADER_OPENING = /^(?:Chunk ID|Wall time|Exit code):/;
const ABORTED = /^(?:Wall time: .{1,40}\n)?aborted\b/;
const DECLINED = /^.{0,80}\brejected by user/;
const FAILURE = /^(?:\w+ (?:verification )?failed\b|failed (?:in|to) |exec command rejected|patch rejected)/;

export interface CommandEnding extends Ending {
  /** The process that is still running. */
  readonly process?: string;
}

/** Codex wraps what a command printed in JSON, or puts a header above it. */
export function unwrap(raw: string): CommandEnding {
  const { output, metadata } = fieldsOf(raw.startsWith('{"output"') && tryJson(raw));
  if (typeof output === "string" && metadata) return exited(output, Number(fieldsOf(metadata).exit_code) || 0);
  const opening = raw.slice(0, 400);
  // The user stopped it, at a point that nobody knows.
  if (ABORTED.test(opening)) return unfinished(raw);
  if (FAILURE.test(opening)) return { text: raw, outcome: "failed", ...(DECLINED.test(opening) && { refused: true }) };
  const end = HEADER_OPENING.test(opening) ? /\nOutput:\n?/.exec(opening) : null;
  if (!end) return endingOf(raw);
  const [header, text] = [raw.slice(0, end.index), raw.slice(end.index + end[0].length)];
  const process = /running with session ID (\d+)/.exec(header)?.[1];
  if (process) return { process, ...unfinished(text) };
  const code = exitCodeIn(header);
  if (code !== undefined) return exited(text, code);
  // An MCP tool's output is its list of blocks, as JSON, with the flag for an error left out.
  return { ...endingOf((text.startsWith("[{") && tryJson(text)) || text), text };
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
