// The events in which Codex logs how a command, a patch or an MCP call ended.
import { fieldsOf, type Loose, listOf, stringOf, textOf } from "../../agent/loose.js";
import type { Ending } from "../../agent/steps.js";
import { endingOf, exited, refused, unfinished } from "./endings.js";

/** A call that Codex logged as having run. */
export interface Execution {
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
  readonly ending: Ending;
}

export function commandLineOf(command: unknown): string {
  const words = listOf(command).map(stringOf);
  return stringOf(command) || (/^-(?:\w?c|Command)$/.test(words.at(-2) ?? "") ? words.slice(-1) : words).join(" ");
}

/** `isError` is what a good status proves. An MCP tool may still have reported an error in its text. */
function endingByStatus({ status, success, error }: Loose, text: string, isError?: false): Ending {
  if (status === "declined") return refused(text);
  if (status === "failed" || success === false || error) return endingOf(text, true);
  return status === "completed" || success === true ? endingOf(text, isError) : unfinished(text);
}

/** A command that failed with no process was stopped before it began. Any other needs its exit code. */
function commandEnding({ status, exit_code, process_id }: Loose, text: string): Ending {
  if (status !== "declined" && typeof exit_code === "number") return exited(text, exit_code);
  return status === "declined" || (status === "failed" && !process_id) ? refused(text) : unfinished(text);
}

/** The call that an `event_msg` reports, if it does. */
export function executionIn(payload: Loose): Execution | undefined {
  const event = payload.type === "item_completed" ? fieldsOf(payload.item) : payload;
  const id = stringOf(event.call_id ?? event.id);
  const text = stringOf(event.aggregated_output) || stringOf(event.stdout) + stringOf(event.stderr);
  if (event.type === "CommandExecution" || event.type === "exec_command_end") {
    return {
      id,
      name: "exec_command",
      input: { cmd: commandLineOf(event.command) },
      ending: commandEnding(event, text),
    };
  }
  if (event.type === "FileChange" || event.type === "patch_apply_end") {
    const paths = Object.keys(fieldsOf(event.changes));
    return { id, name: "apply_patch", input: { paths }, ending: endingByStatus(event, text, false) };
  }
  if (event.type !== "McpToolCall" && event.type !== "mcp_tool_call_end") return undefined;
  const { server, tool, arguments: input } = fieldsOf(event.invocation ?? event);
  // The older event wraps its result as Rust does.
  const { Ok, Err = event.error } = fieldsOf(event.result);
  const { content, isError, is_error } = fieldsOf(Ok ?? event.result);
  const state = { success: Ok ? true : undefined, ...event, error: Err ?? isError ?? is_error };
  const ending = endingByStatus(state, textOf(content ?? fieldsOf(Err).message ?? Err));
  return { id, name: `mcp__${stringOf(server)}__${stringOf(tool)}`, input, ending };
}
