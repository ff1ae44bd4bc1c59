// How a call ended: by the host's flag or exit code where there is one, and else by how its text begins.

import { textOf } from "../../agent/loose.js";
import { fieldsIn, flagsError } from "../../agent/outcome.js";
import type { Ending } from "../../agent/steps.js";

const REFUSAL_OPENING =
  /^(?:The user doesn't want to |Permission (?:for this tool use was|to use .{1,200} has been) denied|Tool execution (?:was not approved|denied)|User rejected the tool call|(?:exec command |patch )?rejected by user)/;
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
  return { text, outcome: flagsError(text, fields) ? "failed" : "done" };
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
