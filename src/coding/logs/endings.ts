// How a call ended: by the host's flag or exit code where there is one, and else by how its text begins.

import { textOf } from "../../agent/loose.js";
import { fieldsIn, flagsError } from "../../agent/outcome.js";
import type { Ending } from "../../agent/steps.js";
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
);
/** The call had begun, so a part of it may have been done. */
const INTERRUPTION = /^(?:<user_cancellation>|\[?Tool execution (?:was )?(?:interrupted|cancelled))/;
/** An error in a tag, or a guard inside the tool that names itself: "Browser Use rejected this action". */
const FAILURE_OPENING =
  /^\s{0,20}(?:<(?:\w+[-_])*error>|\[tool_error\]|[\w -]{1,60} (?:rejected|denied|blocked|refused) (?:this|the) (?:action|tool call)\b)/i;
/** OpenHands puts it last. */
const LAST_EXIT_CODE = /\[(?:Command finished|The command completed) with exit code (-?\d+)\.?\]\s*$/;
const EXIT_CODE = /^(?:Exit code (?=\d)|(?:<exception>.{0,400}<\/exception>\s*)?<returncode>)(-?\d+)/s;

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

function guessed(text: string): Ending {
  const fields = fieldsIn(text);
  const code = fields.exit_code ?? fields.exitCode ?? fields.returncode ?? fields.return_code;
  if (typeof code === "number" && code !== 0) return exited(text, code);
  const last = Number(LAST_EXIT_CODE.exec(text.slice(-100))?.[1] ?? 0);
  // It says -1 of a command that is still running.
  if (last !== 0) return last < 0 ? unfinished(text) : exited(text, last);
  if (INTERRUPTION.test(text)) return unfinished(text);
  return { text, outcome: flagsError(text, fields) || FAILURE_OPENING.test(text.slice(0, 200)) ? "failed" : "done" };
}

/** `isError` is the host's own flag, which has the last word if it is a boolean. */
export function endingOf(content: unknown, isError?: unknown): Ending {
  const text = textOf(content);
  if (isError === false) return { text, outcome: "done", isError };
  const flag = isError === true ? { isError, outcome: "failed" as const } : {};
  if (REFUSAL_OPENING.test(text)) return { ...refused(text), ...flag };
  const code = EXIT_CODE.exec(text)?.[1];
  return { ...(code === undefined ? guessed(text) : exited(text, Number(code))), ...flag };
}
