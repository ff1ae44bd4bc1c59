// How version 0.1 read a file, faults included. It serves only to find what that version recorded, so it never changes.
import { fieldsOf, type Loose, listOf, stringOf, textOf, tryJson } from "../../agent/loose.js";
import type { Place, Step } from "../../agent/steps.js";
import { type HostMarks, message, userSpeech } from "../../coding/logs/speech.js";
import { messageOn, placeOf, speakerOf } from "../../hosts/transcripts/read/claude-code.js";
import { afterCompaction, echoDetector, isWrapped } from "../../hosts/transcripts/read/codex.js";
import {
  attributedTo,
  call,
  joinTurns,
  type LogEntry,
  readEach,
  result,
} from "../../hosts/transcripts/read/reading.js";
import type { Format, Transcript } from "../../hosts/transcripts/transcript.js";

const MARKS: HostMarks = {
  tags:
    "system[-_](?:reminder|instructions?|message)|(?:local-)?command-(?:name|message|stdout|stderr|caveat|contents)|" +
    "bash-(?:input|stdout|stderr)|(?:task|subagent)[-_]notification|teammate-message|ide_\\w{1,40}|[\\w-]{1,40}-hook|" +
    "environment_(?:context|details)|\\w{1,40}[_ ]instructions|user_(?:shell_command|action)|turn_aborted|skill",
  opening:
    /^(?:\[Request interrupted by user|Caveat: The messages below|# AGENTS\.md instructions|\w+ hook feedback:|Base directory for this skill:)/,
  summaryOpening:
    /^(?:This session is being continued from a previous conversation|Another language model started to solve this problem|Here is a summary of the conversation to date)/,
  preambles: [["# ", "## My request for Codex:"]],
};
const ERROR_OPENING =
  /^\s{0,20}(?:(?:[A-Z]\w{0,40})?(?:Error|Exception)(?::| [a-z]|\s*$)|error:|ERROR\b|fatal:|Failed\b|Traceback \(|<tool_use_error>)/;
const REFUSAL = /^(?:\w+ (?:verification )?failed\b|failed (?:in|to) |exec command rejected|patch rejected|aborted\b)/;

function looksFailed(text: string): boolean {
  const { error, isError, success, ok, status } = fieldsOf(
    text.startsWith("{") && text.length <= 4096 && tryJson(text),
  );
  const isFlagged = Boolean(error) || isError === true || success === false || ok === false || status === "error";
  return isFlagged || ERROR_OPENING.test(text.slice(0, 200));
}

const ended = (text: string, hasFailed: unknown) => ({ text, outcome: hasFailed ? "failed" : "done" }) as const;

function readMessage(entry: Loose, place: Place): Step[] {
  const { role, content } = entry;
  const returned = (id: unknown, { content, is_error }: Loose): Step =>
    result(id, ended(textOf(content), typeof is_error === "boolean" ? is_error : looksFailed(textOf(content))), place);
  if (role === "tool" || role === "function") return [returned(entry.tool_call_id, entry)];
  if (!["user", "assistant", "system", "developer"].includes(stringOf(role))) return [];
  const blocks = (Array.isArray(content) ? content : [content]).flatMap((each): Step[] => {
    const block = typeof each === "string" ? { text: each } : fieldsOf(each);
    const [type, text] = [stringOf(block.type), stringOf(block.text)];
    if (type.endsWith("tool_use")) return [call(block.id, block.name, block.input, place)];
    if (type.endsWith("tool_result")) return [returned(block.tool_use_id, block)];
    if (type === "compaction") return message("summary", textOf(block.content), place);
    if (type !== "" && !type.endsWith("text")) return [];
    return role === "user"
      ? userSpeech(text, place, MARKS)
      : message(role === "assistant" ? "agent" : "host", text, place);
  });
  const calls = (entry.function_call ? [entry.function_call] : listOf(entry.tool_calls)).map(fieldsOf).map((each) => {
    const { name, arguments: json, input } = fieldsOf(each.function ?? each.custom ?? each);
    return call(each.id, name, json ?? input, place);
  });
  return [...joinTurns(blocks), ...calls];
}

function unwrap(raw: string): { text: string; outcome: "done" | "failed" | "running"; process?: string } {
  const { output, metadata } = fieldsOf(raw.startsWith('{"output"') && tryJson(raw));
  if (typeof output === "string" && metadata) return ended(output, fieldsOf(metadata).exit_code);
  const end = /^(?:Chunk ID|Wall time|Exit code):/.test(raw) && /\nOutput:\n?/.exec(raw.slice(0, 400));
  if (!end) return ended(raw, looksFailed(raw) || REFUSAL.test(raw.slice(0, 200)));
  const [header, text] = [raw.slice(0, end.index), raw.slice(end.index + end[0].length)];
  const process = /running with session ID (\d+)/.exec(header)?.[1];
  return process
    ? { text, outcome: "running", process }
    : ended(text, /(?:exited with code|Exit code:) -?[1-9]/.test(header));
}

function itemReader(): (item: Loose, place: Place) => Step[] {
  const starters = new Map<string, string>();
  const writes = new Map<string, { starter: string; isPoll: boolean }>();
  return (item, place) => {
    const [type, id] = [stringOf(item.type), stringOf(item.call_id)];
    if (type === "web_search_call") return [];
    if (type.endsWith("_call")) {
      const step = call(
        id,
        type === "local_shell_call" ? "shell" : item.name,
        item.arguments ?? item.input ?? item.action,
        place,
      );
      const { session_id, chars } = fieldsOf(step.input);
      const starter = step.name === "write_stdin" ? starters.get(textOf(session_id)) : undefined;
      if (starter !== undefined) writes.set(id, { starter, isPoll: !chars });
      return starter === undefined || chars ? [step] : [];
    }
    if (!type.endsWith("_call_output")) return readMessage(item, place);
    const [{ process, ...ending }, write] = [unwrap(textOf(item.output)), writes.get(id)];
    writes.delete(id);
    if (!write && process) starters.set(process, id);
    const own = result(write?.starter ?? id, ending, place);
    return write && !write.isPoll ? [result(id, ended("", false), place), own] : [own];
  };
}

function readCodex(entries: Iterable<LogEntry>): Step[] {
  const [readItem, isEcho] = [itemReader(), echoDetector()];
  let isDelegated = false;
  const read = (type: unknown, payload: Loose, place: Place): Step[] => {
    if (type === "session_meta") isDelegated = "subagent" in fieldsOf(payload.source);
    if (type === "response_item") return readItem(payload, place);
    if (type === "compacted") return message("summary", afterCompaction(payload), place);
    const [event, text] = [type === "event_msg" && payload.type, stringOf(payload.message)];
    return event === "user_message"
      ? userSpeech(text, place, MARKS)
      : event === "agent_message"
        ? message("agent", text, place)
        : [];
  };
  return readEach(entries, ({ type, payload }, place) => {
    const steps = read(type, fieldsOf(payload), place).filter((step) => !isEcho(step, type));
    return attributedTo(isDelegated ? "delegator" : "user", steps);
  });
}

function stepsOf(entries: Iterable<LogEntry>, format: Format): Step[] {
  if (format === "codex" && readEach(entries, (line) => [isWrapped(line)]).includes(true)) return readCodex(entries);
  if (format !== "claude-code") return readEach(entries, itemReader());
  return readEach(entries, (line, { source }) =>
    attributedTo(speakerOf(line), readMessage(messageOn(line) ?? {}, placeOf(line, source))),
  );
}

export function firstReading(entries: Iterable<LogEntry>, format: Format): Pick<Transcript, "steps" | "session"> {
  const sessions = readEach(entries, ({ type, payload, sessionId }) => [
    stringOf(type === "session_meta" ? fieldsOf(payload).id : sessionId),
  ]);
  return { steps: stepsOf(entries, format), session: sessions.find(Boolean) };
}
