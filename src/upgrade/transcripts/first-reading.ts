// How the release that wrote format 1 read a file, faults included. It serves only to find what that release recorded,
// so it never changes. Whose words a message holds, and how a call ended, are left for the ledger to say.
import { fieldsOf, type Loose, listOf, stringOf, textOf } from "../../agent/loose.js";
import type { Place, Step } from "../../agent/steps.js";
import { type HostMarks, message, userSpeech } from "../../coding/logs/speech.js";
import { messageOn, placeOfLine } from "../../hosts/transcripts/read/claude-code.js";
import { afterCompaction, echoDetector, isWrapped } from "../../hosts/transcripts/read/codex.js";
import { type LogEntry, readEach } from "../../hosts/transcripts/read/entries.js";
import { call, ended, joinTurns } from "../../hosts/transcripts/read/parsed.js";
import { Processes, unwrap } from "../../hosts/transcripts/read/processes.js";
import type { Transcript } from "../../hosts/transcripts/transcript.js";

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

const returned = (id: unknown, content: unknown, place: Place): Step =>
  ended(id, { text: textOf(content), outcome: "done" }, place);

function readMessage(entry: Loose, place: Place): Step[] {
  const { role, content } = entry;
  if (role === "tool" || role === "function") return [returned(entry.tool_call_id, content, place)];
  if (!["user", "assistant", "system", "developer"].includes(stringOf(role))) return [];
  const blocks = (Array.isArray(content) ? content : [content]).flatMap((each): Step[] => {
    const block = typeof each === "string" ? { text: each } : fieldsOf(each);
    const [type, text] = [stringOf(block.type), stringOf(block.text)];
    if (type.endsWith("tool_use")) return [call(block.id, block.name, block.input, place)];
    if (type.endsWith("tool_result")) return [returned(block.tool_use_id, block.content, place)];
    if (type === "compaction") return message("summary", textOf(block.content), place);
    if (type !== "" && !type.endsWith("text")) return [];
    if (role === "user") return userSpeech(text, place, MARKS);
    return message(role === "assistant" ? "agent" : "host", text, place);
  });
  const calls = (entry.function_call ? [entry.function_call] : listOf(entry.tool_calls)).map(fieldsOf).map((each) => {
    const { name, arguments: json, input } = fieldsOf(each.function ?? each.custom ?? each);
    return call(each.id, name, json ?? input, place);
  });
  return [...joinTurns(blocks), ...calls];
}

function itemReader(): (item: Loose, place: Place) => Step[] {
  const processes = new Processes();
  return (item, place) => {
    const [type, id] = [stringOf(item.type), stringOf(item.call_id)];
    if (type.endsWith("_call_output")) return processes.output(id, unwrap(textOf(item.output)), place);
    if (!type.endsWith("_call")) return readMessage(item, place);
    const name = type === "local_shell_call" ? "shell" : item.name;
    return type === "web_search_call"
      ? []
      : processes.call(call(id, name, item.arguments ?? item.input ?? item.action, place));
  };
}

function readCodex(entries: Iterable<LogEntry>): Step[] {
  const [readItem, isEcho] = [itemReader(), echoDetector()];
  function read(type: unknown, payload: Loose, place: Place): Step[] {
    if (type === "response_item") return readItem(payload, place);
    if (type === "compacted") return message("summary", afterCompaction(payload), place);
    const [event, text] = [type === "event_msg" && payload.type, stringOf(payload.message)];
    if (event === "user_message") return userSpeech(text, place, MARKS);
    return event === "agent_message" ? message("agent", text, place) : [];
  }
  return readEach(entries, ({ type, payload }, place) =>
    read(type, fieldsOf(payload), place).filter((step) => !isEcho(step, type)),
  );
}

/** `now` is the present reading of the same entries. */
export function firstReading(entries: Iterable<LogEntry>, now: Transcript): Transcript {
  if (now.format === "atif" || now.format === "otel") return { ...now, steps: [] };
  if (now.format === "claude-code") {
    const read = (line: Loose, { source }: Place) => readMessage(messageOn(line) ?? {}, placeOfLine(line, source));
    return { ...now, steps: readEach(entries, read) };
  }
  const isRollout = now.format === "codex" && readEach(entries, (line) => [isWrapped(line)]).includes(true);
  const steps = isRollout ? readCodex(entries) : readEach(entries, itemReader());
  const sessions = readEach(entries, ({ type, payload, sessionId }) => [
    stringOf(type === "session_meta" ? fieldsOf(payload).id : sessionId),
  ]);
  const { thread } = now.steps[0];
  return { ...now, steps: steps.map((step) => ({ ...step, thread })), session: sessions.find(Boolean) };
}
