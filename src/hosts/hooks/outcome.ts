import { fieldsOf, stringOf, textOf } from "../../session/loose.js";
import { excerpt } from "../../session/text/excerpt.js";
import type { Call } from "./call.js";
import type { CallEvent } from "./event.js";

export type Outcome = { phase: "done"; result: string } | { phase: "failed" | "in-doubt"; error: string };

const LONGEST_OUTPUT = 1000;
/** The request may have arrived before any of these. */
const CUT_OFF = /timed? ?out|connection (?:reset|closed)|ECONNRESET|hung up|hang up|broken pipe|\b50[0234]\b/i;
const EXIT_LINE = /^(?:Exit code:?|Process exited with code) (-?\d+)/m;

/** What became of an irreversible call. `listed` holds those of its commands that are irreversible. */
export function outcomeOf(event: CallEvent, call: Call, listed: Call["commands"]): Outcome {
  const response = fieldsOf(event.tool_response);
  const streams = [response.stdout, response.stderr].map(stringOf).filter(Boolean).join("\n");
  const output = event.error ?? ("stdout" in response ? streams : textOf(event.tool_response));
  const said = excerpt(output, LONGEST_OUTPUT);
  if (event.is_interrupt || response.interrupted) return { phase: "in-doubt", error: `It was interrupted. ${said}` };
  if (response.backgroundTaskId) return { phase: "in-doubt", error: "It went on in the background." };

  const header = "stdout" in response || call.line === undefined ? "" : output.slice(0, 200);
  const exit = typeof response.exit_code === "number" ? response.exit_code : Number(EXIT_LINE.exec(header)?.[1] ?? 0);
  const isError = event.hook_event_name === "PostToolUseFailure" || response.isError === true || exit !== 0;
  if (!isError) return { phase: "done", result: said };
  // A line's exit code is that of its last command, and one past 123 comes from a timeout or a signal.
  const isItsOwn = listed.length === 1 && listed[0] === call.commands.at(-1) && exit >= 0 && exit < 124;
  return { phase: isItsOwn && !CUT_OFF.test(output) ? "failed" : "in-doubt", error: said };
}
