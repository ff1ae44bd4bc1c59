import { defined } from "../../../model/json.js";
import { fieldsOf, type Loose, stringOf } from "../../../session/loose.js";
import type { Place, Speaker, Step } from "../../../session/transcript.js";
import { readMessage } from "./messages.js";
import { attributedTo } from "./speech.js";

/** Lines that hold nothing that was said or done. A `summary` line is only the session's title. */
const BOOKKEEPING = new Set([
  "summary",
  "system",
  "progress",
  "file-history-snapshot",
  "queue-operation",
  "attachment",
  "custom-title",
  "ai-title",
  "last-prompt",
  "permission-mode",
  "agent-name",
  "pr-link",
  "tag",
]);

export function isClaudeCode(line: Loose): boolean {
  if (line.type === "user" || line.type === "assistant") return "message" in line;
  return BOOKKEEPING.has(stringOf(line.type)) && ["sessionId", "leafUuid", "messageId", "uuid"].some((k) => k in line);
}

function placeOf(line: Loose, source: string): Place {
  return defined({
    source,
    thread: line.isSidechain === true ? stringOf(line.agentId) || "sidechain" : undefined,
    key: stringOf(line.uuid) && line.timestamp ? `${line.uuid} ${stringOf(line.timestamp)}` : undefined,
  });
}

/** Who really speaks on a line in the user's role. */
function speakerOf(line: Loose): Speaker {
  if (line.isCompactSummary === true) return "summary";
  const origin = stringOf(fieldsOf(line.origin).kind);
  if (line.isMeta === true || (origin !== "" && origin !== "human")) return "host";
  return line.isSidechain === true ? "delegator" : "user";
}

function messageOn(line: Loose): Loose | undefined {
  if (line.type === "user" || line.type === "assistant") {
    return {
      role: line.type,
      content: typeof line.message === "string" ? line.message : fieldsOf(line.message).content,
    };
  }
  // What the user types while the agent is working arrives as an attachment.
  const { type, prompt, commandMode = "prompt" } = fieldsOf(line.attachment);
  return type === "queued_command" && commandMode === "prompt" ? { role: "user", content: prompt } : undefined;
}

/** Lines are taken in file order. Parents fork and dangle, and a call on an abandoned branch still happened. */
export function readClaudeCode(line: Loose, source: string): Step[] | undefined {
  const said = messageOn(line);
  if (!said) return BOOKKEEPING.has(stringOf(line.type)) ? [] : undefined;
  const speaker = speakerOf(line);
  return readMessage(said, placeOf(line, source))?.map((step) => attributedTo(speaker, step));
}
