// How a call ended: by the host's flag or exit code where there is one, and else by the hosts' fixed texts. Any host's
// log can be converted to another format, so all readers know all of those.

import { fieldsOf, textOf, tryJson } from "../../agent/loose.js";
import { fieldsIn, flagsError } from "../../agent/outcome.js";
import type { Ending } from "../../agent/steps.js";
import { exitCodeIn } from "../calls/outcome.js";
import { openings } from "./speech.js";

const REFUSAL_OPENING = openings(
  "The user doesn't want to ",
  "Permission (?:for this tool use was|to use .{1,200} has been) denied",
  "Tool (?:execution|call) (?:was )?(?:not (?:approved|permitted)|denied|rejected|skipped)",
  "MCP tool call requires approval, but",
  "Tool '.{1,100}' is permanently disabled",
  "(?:The )?[Uu]ser (?:rejected|denied|declined|cancelled(?= MCP)) (?:the |this |MCP )?tool (?:call|use|execution)",
  "(?:exec command |patch )?rejected by (?:user|configuration)",
  "<user_cancellation>(?!.{0,40}interrupted)",
  "\\[Operation Cancelled\\] Reason: User (?:denied|did not allow)",
  "unsupported (?:custom tool )?call: |failed to parse function arguments",
);
/** The call may have begun, so a part of it may have been done. */
const UNFINISHED_OPENING = openings(
  "<user_cancellation>",
  "\\[?Tool execution (?:was )?(?:interrupted|cancelled)",
  "\\[Operation Cancelled\\]",
  "Tool call \\S+ with id \\S+ was cancelled",
  "(?:Wall time: .{1,40}\\n)?aborted\\b",
  "(?:<untrusted_context>\\n)?Command (?:(?:is running in|moved to) background|was (?:automatically )?cancelled)",
);
const CODEX_FAILURE = openings(
  "(?:apply_patch|exec_command|write_stdin) (?:verification )?failed\\b",
  "failed in sandbox|execution error: |(?:exec command|patch) rejected",
);
/** An error in a tag, or a guard inside the tool that names itself: "Browser Use rejected this action". */
const FAILURE_OPENING =
  /^\s{0,20}(?:<(?:\w+[-_])*error>|\[tool_error\]|[\w -]{1,60} (?:rejected|denied|blocked|refused) (?:this|the) (?:action|tool call)\b)/i;
const FIRST_EXIT_CODE = /^(?:Exit code:? |(?:<exception>.{0,400}<\/exception>\s*)?<returncode>)(-?\d+)/s;
const OPENHANDS_FOOTER = /\[(?:Command finished|The command completed) with exit code (-?\d+)\.?\]\s*$/;
const GEMINI_FOOTER =
  /\nExit Code: (-?\d+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*){0,3}(?:\n<\/untrusted_context>)?$/;
const GEMINI_SIGNAL = /\nSignal: (?!\(none\)|0)\w+(?:\n.*){0,3}$/;
const CODEX_HEADER = /^(?:Chunk ID|Wall time|Exit code):.{0,380}?\nOutput:\n?/s;

export interface CommandEnding extends Ending {
  /** The process that is still running. */
  readonly process?: string;
}

export function exited(text: string, exitCode: number): Ending {
  return { text, outcome: exitCode === 0 ? "done" : "failed", exitCode };
}

export function refused(text: string): Ending {
  return { text, outcome: "failed", refused: true };
}

/** A call that is still running, or whose end nobody saw. */
export function unfinished(text: string): Ending {
  return { text, outcome: "running" };
}

/** What the text itself shows, outside any wrapping. */
function shownBy(text: string): Ending {
  const [opening, end] = [text.slice(0, 500), text.slice(-400)];
  if (REFUSAL_OPENING.test(opening)) return refused(text);
  if (UNFINISHED_OPENING.test(opening) || GEMINI_SIGNAL.test(end)) return unfinished(text);
  if (CODEX_FAILURE.test(opening))
    return /^.{0,80}\brejected by user/.test(opening) ? refused(text) : { text, outcome: "failed" };
  const stated = FIRST_EXIT_CODE.exec(opening) ?? GEMINI_FOOTER.exec(end);
  if (stated) return exited(text, Number(stated[1]));
  const fields = fieldsIn(text);
  const footer = OPENHANDS_FOOTER.exec(end)?.[1];
  // It says -1 of a command that is still running.
  if (Number(footer) < 0) return unfinished(text);
  const code =
    fields.exit_code ?? fields.exitCode ?? fields.returncode ?? fields.return_code ?? (footer && Number(footer));
  const isFlagged = flagsError(text, fields) || FAILURE_OPENING.test(opening);
  if (typeof code === "number" && (code !== 0 || !isFlagged)) return exited(text, code);
  return { text, outcome: isFlagged ? "failed" : "done" };
}

/** Codex wraps what a command printed in JSON, or puts a header above it. The text given is what was printed. */
export function insideWrapping(raw: string): CommandEnding | undefined {
  const { output, metadata } = fieldsOf(raw.startsWith('{"output"') && tryJson(raw));
  if (typeof output === "string" && metadata) {
    const code = Number(fieldsOf(metadata).exit_code);
    return Number.isNaN(code) ? { ...shownBy(raw), text: output } : exited(output, code);
  }
  const header = CODEX_HEADER.exec(raw)?.[0];
  if (!header || UNFINISHED_OPENING.test(header)) return undefined;
  const text = raw.slice(header.length);
  const process = /running with session ID (\d+)/.exec(header)?.[1];
  if (process) return { process, ...unfinished(text) };
  const code = exitCodeIn(header);
  if (code !== undefined) return exited(text, code);
  // An MCP tool's output is its list of blocks, as JSON, with the flag for an error left out.
  return { ...shownBy(textOf((text.startsWith("[{") && tryJson(text)) || text)), text };
}

/** `isError` is the host's own flag. It has the last word, but for a call that the host says it cut short. */
export function endingOf(content: unknown, isError?: unknown): Ending {
  const text = textOf(content);
  if (isError === false) return { text, outcome: "done", isError };
  const { process: _, ...shown }: CommandEnding = insideWrapping(text) ?? shownBy(text);
  const isFlagged = isError === true && shown.outcome !== "running";
  return { ...shown, text, ...(isFlagged && { isError, outcome: "failed" }) };
}
