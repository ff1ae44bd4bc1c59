import { fieldsOf, type Loose, type Reader, stringOf, textOf, tryJson } from "../../../session/loose.js";
import type { Result, Step } from "../../../session/transcript.js";
import { call, looksFailed, readMessage } from "./messages.js";

const SILENT = new Set(["reasoning", "ghost_snapshot", "compaction", "web_search_call", "item_reference"]);
const HEADER_OPENING = /^(?:Chunk ID|Wall time|Exit code):/;
const REFUSAL = /^(?:\w+ (?:verification )?failed\b|failed (?:in|to) |exec command rejected|patch rejected|aborted\b)/;

interface Output extends Pick<Result, "text" | "outcome" | "exitCode"> {
  /** The process that is still running. */
  readonly process?: string;
}

/** Codex wraps what a command printed in JSON, or puts a header above it. */
function unwrap(raw: string): Output {
  const { output, metadata } = fieldsOf(raw.startsWith('{"output"') && tryJson(raw));
  if (typeof output === "string" && metadata) {
    const exitCode = Number(fieldsOf(metadata).exit_code ?? 0);
    return { text: output, outcome: exitCode ? "failed" : "done", exitCode };
  }
  const end = HEADER_OPENING.test(raw) ? /\nOutput:\n?/.exec(raw.slice(0, 400)) : null;
  if (!end) return { text: raw, outcome: looksFailed(raw) || REFUSAL.test(raw.slice(0, 200)) ? "failed" : "done" };
  const [header, text] = [raw.slice(0, end.index), raw.slice(end.index + end[0].length)];
  const process = /running with session ID (\d+)/.exec(header)?.[1];
  if (process) return { text, outcome: "running", process };
  const code = /(?:exited with code|Exit code:) (-?\d+)/.exec(header)?.[1];
  return { text, outcome: Number(code) ? "failed" : "done", ...(code && { exitCode: Number(code) }) };
}

/** Reads chat messages, and the items of OpenAI's Responses API, which Codex logs too. */
export function itemReader(): Reader {
  const starters = new Map<string, string>();
  const writes = new Map<string, { starter: string; isPoll: boolean }>();

  function readCall(item: Loose, source: string): Step[] {
    const name = item.type === "local_shell_call" ? "shell" : item.name;
    const step = call(item.call_id, name, item.arguments ?? item.input ?? item.action, { source });
    const { session_id: process, chars } = fieldsOf(step.input);
    const starter = name === "write_stdin" ? starters.get(textOf(process)) : undefined;
    if (starter === undefined) return [step];
    writes.set(step.callId, { starter, isPoll: !chars });
    return chars ? [step] : [];
  }

  function readOutput(item: Loose, source: string): Step[] {
    const callId = stringOf(item.call_id);
    const { process, ...output } = unwrap(textOf(item.output));
    const write = writes.get(callId);
    writes.delete(callId);
    if (!write && process) starters.set(process, callId);
    // What a poll brings is output of the command that started the process, and so is its exit code.
    const result: Result = { type: "result", callId: write?.starter ?? callId, ...output, source };
    return write && !write.isPoll ? [{ type: "result", callId, text: "", outcome: "done", source }, result] : [result];
  }

  return (item, source) => {
    const type = stringOf(item.type);
    if (SILENT.has(type)) return [];
    if (type.endsWith("_call")) return readCall(item, source);
    return type.endsWith("_call_output") ? readOutput(item, source) : readMessage(item, { source });
  };
}
