import { defined } from "../../../model/json.js";
import { fieldsOf, inputOf, type Loose, listOf, stringOf, textOf, tryJson } from "../../../session/loose.js";
import type { Call, Place, Result, Step } from "../../../session/transcript.js";
import { message, userSpeech } from "./speech.js";

const ERROR_OPENING =
  /^\s{0,20}(?:(?:[A-Z]\w{0,40})?(?:Error|Exception)(?::| [a-z]|\s*$)|error:|ERROR\b|fatal:|Failed\b|Traceback \(|<tool_use_error>)/;
const LONGEST_ERROR_OBJECT = 4096;

/** Most formats have no flag for failure, so it is read from how the result begins. */
export function looksFailed(text: string): boolean {
  if (ERROR_OPENING.test(text.slice(0, 200))) return true;
  if (!text.startsWith("{") || text.length > LONGEST_ERROR_OBJECT) return false;
  const { error, isError, success, ok, status } = fieldsOf(tryJson(text));
  return Boolean(error) || isError === true || success === false || ok === false || status === "error";
}

export function call(id: unknown, name: unknown, input: unknown, place: Place): Call {
  return { type: "call", callId: stringOf(id), name: stringOf(name) || "unnamed", input: inputOf(input), ...place };
}

function result(id: unknown, content: unknown, flag: unknown, place: Place): Result {
  const text = textOf(content);
  const failed = typeof flag === "boolean" ? flag : looksFailed(text);
  const exitCode = flag === true ? /^Exit code (\d+)/.exec(text)?.[1] : undefined;
  const given = defined({
    isError: typeof flag === "boolean" ? flag : undefined,
    exitCode: exitCode === undefined ? undefined : Number(exitCode),
    refused: (failed && text.startsWith("The user doesn't want to ")) || undefined,
  });
  return { type: "result", callId: stringOf(id), text, outcome: failed ? "failed" : "done", ...given, ...place };
}

function speech(role: unknown, text: string, place: Place): Step[] {
  if (role === "user") return userSpeech(text, place);
  return message(role === "assistant" ? "agent" : "host", text, place);
}

function blockSteps(role: unknown, content: unknown, place: Place): Step[] {
  if (typeof content === "string") return speech(role, content, place);
  const block = fieldsOf(content);
  const type = stringOf(block.type);
  if (type.endsWith("tool_use")) return [call(block.id, block.name, block.input, place)];
  if (type.endsWith("tool_result")) return [result(block.tool_use_id, block.content, block.is_error, place)];
  if (type === "compaction") return message("summary", textOf(block.content), place);
  return type === "" || type.endsWith("text") ? speech(role, stringOf(block.text), place) : [];
}

/** Several blocks of text in one message are one turn. */
function joinTurns(steps: readonly Step[]): Step[] {
  const joined: Step[] = [];
  for (const step of steps) {
    const last = joined.at(-1);
    if (step.type === "message" && last?.type === "message" && last.speaker === step.speaker) {
      joined[joined.length - 1] = { ...last, text: `${last.text}\n\n${step.text}` };
    } else joined.push(step);
  }
  return joined;
}

function toolCall(entry: unknown, place: Place): Call {
  const { id, function: named, custom } = fieldsOf(entry);
  const { name, arguments: json, input } = fieldsOf(named ?? custom ?? entry);
  return call(id, name, json ?? input, place);
}

/** One OpenAI chat message or Anthropic message. Their fields do not clash, so one reader serves both. */
export function readMessage(entry: Loose, place: Place): Step[] | undefined {
  const { role, content } = entry;
  if (role === "tool" || role === "function") return [result(entry.tool_call_id, content, entry.is_error, place)];
  if (role !== "user" && role !== "assistant" && role !== "system" && role !== "developer") return undefined;
  const blocks = Array.isArray(content) ? content : [content];
  const calls = entry.function_call ? [entry.function_call] : listOf(entry.tool_calls);
  return [
    ...joinTurns(blocks.flatMap((block) => blockSteps(role, block, place))),
    ...calls.map((each) => toolCall(each, place)),
  ];
}
