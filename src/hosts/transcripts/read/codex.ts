import { fieldsOf, type Loose, listOf, stringOf, textOf } from "../../../agent/loose.js";
import type { Ending, Place } from "../../../agent/steps.js";
import { unfinished } from "../../../coding/logs/endings.js";
import { executionIn } from "../../../coding/logs/executions.js";
import { message, userSpeech } from "../../../coding/logs/speech.js";
import { COMMAND_TOOLS, CodeMode } from "./code-mode.js";
import { type LogEntry, type LogFile, readEach } from "./entries.js";
import { attributedTo, ended, type Parsed, unknownType } from "./parsed.js";
import { Processes } from "./processes.js";
import { itemReader } from "./responses.js";
import { Typing } from "./typing.js";

const LINE_TYPES = new Set(["session_meta", "turn_context", "response_item", "event_msg", "compacted"]);
const BOOKKEEPING = new Set([
  "session_meta",
  "turn_context",
  "world_state",
  "token_usage_record",
  "timing_record",
  "retained_context",
  "security_risk_score",
  "inter_agent_communication_metadata",
]);

/** Early versions wrote a header, bare items, and a marker between them. */
const isEarlyHeader = (line: Loose): boolean => !("type" in line) && "id" in line && "instructions" in line;
const isEarlyMarker = (line: Loose): boolean => line.record_type === "state";

export const isWrapped = (line: Loose): boolean => LINE_TYPES.has(stringOf(line.type)) && "payload" in line;

export function isCodex(line: Loose): boolean {
  return isWrapped(line) || isEarlyMarker(line) || (isEarlyHeader(line) && "timestamp" in line);
}

export function codexSession(line: Loose): unknown {
  return line.type === "session_meta" ? fieldsOf(line.payload).id : isEarlyHeader(line) && line.id;
}

/** All that the model still saw: the summary, and the messages that were kept beside it. */
export function afterCompaction(payload: Loose): string {
  const kept = listOf(payload.replacement_history).map((item) => textOf(fieldsOf(item).content));
  return [...new Set([stringOf(payload.message), ...kept])].join("\n").trim() || "[no readable summary]";
}

/** A message is logged as an item, as an event, or as both in either order. The first one counts. */
export function echoDetector(): (read: Parsed, lineType: unknown) => boolean {
  const justSaid = new Map<string, unknown>();
  return (read, lineType) => {
    if (read.type === "call" || read.type === "result") justSaid.clear();
    if (read.type !== "message") return false;
    const first = justSaid.get(read.text);
    if (first !== undefined && first !== lineType) return justSaid.delete(read.text);
    justSaid.set(read.text, lineType);
    return false;
  };
}

/** A version 7 UUID begins with its time. */
const timeIn = (id: unknown): string | undefined => /^[\da-f]{8}-[\da-f]{4}(?=-7)/.exec(stringOf(id))?.[0];

/** A forked subagent's file begins with a copy of its parent's history, and those calls were not made again. */
function inheritanceDetector({ id, subagent_history_start_ordinal: start }: Loose): (line: Loose) => boolean {
  let isOlderTurn = false;
  return ({ ordinal, payload }) => {
    if (typeof start === "number" && typeof ordinal === "number") return ordinal < start;
    const { type, turn_id } = fieldsOf(payload);
    if (type === "task_started") isOlderTurn = (timeIn(turn_id) ?? "~") < (timeIn(id) ?? "");
    return isOlderTurn;
  };
}

/** A later header is the parent's, copied with its history. */
function headerIn(entries: Iterable<LogEntry>): Loose {
  for (const { fields } of entries) if (fields.type === "session_meta") return fieldsOf(fields.payload);
  return {};
}

export function readCodex({ entries }: LogFile): Parsed[] {
  const processes = new Processes();
  const [readItem, codeMode, isEcho] = [itemReader(processes), new CodeMode(processes), echoDetector()];
  /** How commands ended, by call id. It counts only for those that the agent has not polled by the turn's end. */
  const exits = new Map<string, Ending>();
  const directCalls = new Set<unknown>();
  const commands = new Set<string>();
  const typing = new Typing();
  const header = headerIn(entries);
  const isDelegated = "subagent" in fieldsOf(header.source);

  function readEvent(payload: Loose, place: Place): Parsed[] {
    if (payload.type === "user_message") return userSpeech(stringOf(payload.message), place);
    if (payload.type === "agent_message") return message("agent", stringOf(payload.message), place);
    if (payload.type === "task_complete" || payload.type === "turn_aborted") {
      const unpolled = [...exits].filter(([id]) => processes.isRunning(id));
      exits.clear();
      return unpolled.flatMap(([id, ending]) => processes.output(id, ending, place));
    }
    const execution = executionIn(payload);
    if (!execution || fieldsOf(payload.item ?? payload).source === "user_shell") return [];
    const { id } = execution;
    if (directCalls.has(id)) {
      exits.set(id, execution.ending);
      return [];
    }
    const inScript = codeMode.logged(execution, place);
    if (!inScript) exits.set(codeMode.outlived(execution) ?? id, execution.ending);
    return inScript ?? [];
  }

  /**
   * An MCP tool's output looks the same whether or not it failed, and only the event before it tells. A command that ran
   * has an exit code, so words with none are Codex's own, about what went wrong.
   */
  function asLogged(read: Parsed): Parsed {
    if (read.type === "call" && COMMAND_TOOLS.test(read.name) && read.name !== "write_stdin") commands.add(read.callId);
    if (read.type !== "result" || read.outcome !== "done" || read.exitCode !== undefined) return read;
    const { callId, text, source } = read;
    const logged = exits.get(callId) ?? (commands.has(callId) ? unfinished(text) : undefined);
    const isKnown = logged && (logged.outcome === "failed" || commands.has(callId));
    return isKnown ? ended(callId, { ...logged, text }, { source }) : read;
  }

  function read(line: Loose, place: Place): Parsed[] {
    const payload = fieldsOf(line.payload);
    if (BOOKKEEPING.has(stringOf(line.type)) || isEarlyHeader(line) || isEarlyMarker(line)) return [];
    if (!("payload" in line)) return readItem(line, place);
    if (
      line.type === "inter_agent_communication" ||
      (line.type === "response_item" && payload.type === "agent_message")
    )
      return message(isDelegated ? "delegator" : "host", textOf(payload.content), place);
    if (line.type === "response_item") {
      const inScript = codeMode.item(payload, place);
      if (!inScript && payload.call_id) directCalls.add(payload.call_id);
      return inScript ?? readItem(payload, place).map(asLogged);
    }
    if (line.type === "compacted") return message("summary", afterCompaction(payload), place);
    return line.type === "event_msg" ? readEvent(payload, place) : [unknownType("line", line.type, place)];
  }

  const isInherited = inheritanceDetector(header);
  const readings = readEach(entries, (line, place) => {
    if (isDelegated && isInherited(line)) return [];
    const steps = read(line, place).filter((each) => !isEcho(each, line.type));
    typing.note(line, steps);
    return steps;
  });
  return codeMode.finished(isDelegated ? attributedTo("delegator", readings) : typing.attributed(readings));
}
