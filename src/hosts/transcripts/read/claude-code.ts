import { fieldsOf, type Loose, stringOf } from "../../../agent/loose.js";
import type { Place, Result, Speaker } from "../../../agent/steps.js";
import { exited, unfinished } from "../../../coding/logs/endings.js";
import { userSpeech } from "../../../coding/logs/speech.js";
import { defined } from "../../../core/model/json.js";
import { type LogFile, readEach } from "./entries.js";
import { readMessage } from "./messages.js";
import { unpaired } from "./pairing.js";
import { attributedTo, ended, miss, type Parsed, unknownType } from "./parsed.js";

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
  "mode",
  "permission-mode",
  "agent-name",
  "pr-link",
  "tag",
  "worktree-state",
  "speculation-accept",
  "fork-context-ref",
  "atis-latch",
]);
const REASON_HEADING = /^.{0,300}?(?:To tell you how to proceed, the|The) user said:\s/;
/** Claude Code's own words under that heading. */
const NOT_TYPED = /\n\nNote: The user's next message|^\s*The user wants to clarify these questions/;

export function isClaudeCode(line: Loose): boolean {
  if (line.type === "user" || line.type === "assistant") return "message" in line;
  return BOOKKEEPING.has(stringOf(line.type)) && ["sessionId", "leafUuid", "messageId", "uuid"].some((k) => k in line);
}

export function placeOfLine(line: Loose, source: string): Place {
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

export function messageOn(line: Loose): Loose | undefined {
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

type Refusal = { readonly denialKind: unknown; readonly place: Place };

/** Parts a refusal from what the user typed with it. */
function withReason(step: Result, { denialKind, place }: Refusal, toolName = "mcp__"): Parsed[] {
  const heading = step.isError && REASON_HEADING.exec(step.text)?.[0];
  if (!heading) return [step];
  // An MCP server writes the whole of its own error, so there only the host's mark shows that the user spoke.
  const isUsers = denialKind === undefined ? !toolName.startsWith("mcp__") : denialKind === "user-rejected";
  if (!isUsers) return [step, miss("a refusal whose reason is not marked as the user's", place)];
  const [typed] = step.text.slice(heading.length).split(NOT_TYPED);
  return typed.trim() === "" ? [step] : [{ ...step, text: heading.trim() }, ...userSpeech(typed, place)];
}

/** Commands in the background, which have not ended when their call returns. */
class Background {
  readonly #callIds = new Map<unknown, string>();

  result(step: Result, { toolUseResult }: Loose, place: Place): Result[] {
    const { backgroundTaskId, interrupted, task, shellId, ...rest } = fieldsOf(toolUseResult);
    const taskId = backgroundTaskId ?? /^Command running in background with ID: (\w+)/.exec(step.text)?.[1];
    if (taskId) this.#callIds.set(taskId, step.callId);
    if (taskId || interrupted === true) return [ended(step.callId, unfinished(step.text), place)];
    const { task_id = shellId, exitCode } = task ? fieldsOf(task) : rest;
    return [step, ...this.#ended(task_id, exitCode, step.text, place)];
  }

  notified(text: string, place: Place): Result[] {
    const taskId = /^<task-notification>\s*<task-id>(\w+)</.exec(text)?.[1];
    const [, status, summary = ""] = /<status>(completed|failed)<\/status>\s*<summary>(.*)<\/summary>/.exec(text) ?? [];
    const code = /exit code (\d+)\)?$/.exec(summary)?.[1] ?? (status === "failed" ? 1 : 0);
    return status ? this.#ended(taskId, Number(code), summary, place) : [];
  }

  #ended(taskId: unknown, exitCode: unknown, text: string, place: Place): Result[] {
    const callId = this.#callIds.get(taskId);
    if (callId === undefined || typeof exitCode !== "number") return [];
    this.#callIds.delete(taskId);
    return [ended(callId, exited(text, exitCode), place)];
  }
}

/** Lines are taken in file order. Parents fork and dangle, and a call on an abandoned branch still happened. */
export function readClaudeCode({ entries }: LogFile): Parsed[] {
  const background = new Background();
  const refusals = new Map<Parsed, Refusal>();
  const asLogged = readEach(entries, (line, { source }): Parsed[] => {
    const [said, place] = [messageOn(line), placeOfLine(line, source)];
    if (!said) {
      const { commandMode, prompt } = fieldsOf(line.attachment);
      if (!BOOKKEEPING.has(stringOf(line.type))) return [unknownType("line", line.type, place)];
      return commandMode === "task-notification" ? background.notified(stringOf(prompt).trim(), place) : [];
    }
    const readings = readMessage(said, place).flatMap((read): Parsed[] => {
      if (read.type === "message" && read.speaker === "host") return [read, ...background.notified(read.text, place)];
      if (read.type === "result" && !read.refused) return background.result(read, line, place);
      if (read.type === "result") refusals.set(read, { denialKind: line.toolDenialKind, place });
      return [read];
    });
    return attributedTo(speakerOf(line), readings);
  });
  // A refusal may be logged before its call.
  const toolNames = new Map(asLogged.flatMap((read) => (read.type === "call" ? [[read.callId, read.name]] : [])));
  const readings = asLogged.flatMap((read) => {
    const refusal = refusals.get(read);
    return refusal && read.type === "result" ? withReason(read, refusal, toolNames.get(read.callId)) : read;
  });
  // The call's line may be the next to be written. Recorded now, its result could never settle it.
  const last = readings.at(-1);
  const isEarly = last?.type === "result" && !toolNames.has(last.callId);
  return isEarly ? [...readings.slice(0, -1), unpaired(last)] : readings;
}
