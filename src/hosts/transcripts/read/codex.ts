import { fieldsOf, type Loose, listOf, type Reader, stringOf, textOf } from "../../../session/loose.js";
import type { Step } from "../../../session/transcript.js";
import { itemReader } from "./responses.js";
import { attributedTo, message, userSpeech } from "./speech.js";

const LINE_TYPES = new Set(["session_meta", "turn_context", "response_item", "event_msg", "compacted"]);

export function isCodex(line: Loose): boolean {
  return LINE_TYPES.has(stringOf(line.type)) && "payload" in line;
}

/** All that the model still saw: the summary, and the messages that were kept beside it. */
function afterCompaction(payload: Loose): string {
  const kept = listOf(payload.replacement_history).map((item) => textOf(fieldsOf(item).content));
  return [...new Set([stringOf(payload.message), ...kept])].join("\n").trim() || "[no readable summary]";
}

export function codexReader(): Reader {
  const readItem = itemReader();
  // A message is logged as an item, as an event, or as both in either order. The first one counts.
  const justSaid = new Map<string, unknown>();
  let isDelegated = false;

  function read(type: unknown, payload: Loose, source: string): Step[] | undefined {
    if (type === "response_item") return readItem(payload, source);
    if (type === "compacted") return message("summary", afterCompaction(payload), { source });
    if (type === "session_meta") isDelegated = "subagent" in fieldsOf(payload.source);
    if (type !== "event_msg") return LINE_TYPES.has(stringOf(type)) ? [] : undefined;
    if (payload.type === "user_message") return userSpeech(stringOf(payload.message), { source });
    return payload.type === "agent_message" ? message("agent", stringOf(payload.message), { source }) : [];
  }

  function isEcho(step: Step, lineType: unknown): boolean {
    if (step.type !== "message") {
      justSaid.clear();
      return false;
    }
    const first = justSaid.get(step.text);
    if (first !== undefined && first !== lineType) return justSaid.delete(step.text);
    justSaid.set(step.text, lineType);
    return false;
  }

  return (line, source) =>
    read(line.type, fieldsOf(line.payload), source)
      ?.filter((step) => !isEcho(step, line.type))
      .map((step) => (isDelegated ? attributedTo("delegator", step) : step));
}
