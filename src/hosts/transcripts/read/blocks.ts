// The blocks that a message's content is made of. No two APIs use one name for different things, so one reader serves all.

import { fieldsOf, type Loose, listOf, stringOf, textOf } from "../../../agent/loose.js";
import type { Ending, Place, Speaker } from "../../../agent/steps.js";
import { endingOf, refused, unfinished } from "../../../coding/logs/endings.js";
import { message, OUTPUT_OPENING, userSpeech } from "../../../coding/logs/speech.js";
import { quote } from "../../../core/model/wording.js";
import { call, ended, miss, type Parsed, unknownType } from "./parsed.js";

/** Thoughts, media, citations and markers, which hold no words to record and no call. */
const SILENT =
  /^(?:step-start|data-|source|tool-approval-|tool_reference|container_upload|search_result|blob$|uri$)|thinking|reasoning|image|audio|video|document|file$/;
const SILENT_FIELDS = ["inlineData", "inline_data", "fileData", "file_data", "image", "cachePoint", "reasoningContent"];
/** Models with no tool API write their calls out, and the program around them picks those up. */
const WRITTEN_CALL = /^[ \t]*(?:<(?:tool_call|function_calls|execute_\w+)>|<function=|<invoke |Action Input:)/m;

function speech(speaker: Speaker, text: string, place: Place): Parsed[] {
  if (speaker === "user") {
    const isOutput = OUTPUT_OPENING.test(text.trim());
    return [...userSpeech(text, place), ...(isOutput ? [miss("a tool's output in the user's role", place)] : [])];
  }
  const hasCall = speaker === "agent" && WRITTEN_CALL.test(text);
  return [...message(speaker, text, place), ...(hasCall ? [miss("a call written out in a reply", place)] : [])];
}

export function readCall(entry: unknown, place: Place): Parsed[] {
  const outer = fieldsOf(entry);
  const inner = fieldsOf(outer.function ?? outer.custom ?? entry);
  const id = outer.call_id ?? outer.toolCallId ?? outer.toolUseId ?? outer.id;
  const name = stringOf(inner.name ?? inner.toolName);
  // It is recorded all the same, since it may have changed something.
  const step = call(id, name, inner.arguments ?? inner.input ?? inner.args, place);
  return name ? [step] : [step, miss("a call with no name", place)];
}

/** How a call ended, by whichever flag or status stands beside its result, and else by the result itself. */
export function flaggedEnding(content: unknown, { status, is_error, isError, success }: Loose): Ending {
  if (/^(?:cancell?ed|interrupted|aborted|timeout)$/.test(stringOf(status))) return unfinished(textOf(content));
  // LangChain says "success" of whatever did not throw, so only a failure counts.
  const isFailure = /^(?:error|failed|denied|rejected)$/.test(stringOf(status));
  // A tool that Anthropic runs itself reports a failure as a type of content.
  const isErrorType = stringOf(fieldsOf(content).type).endsWith("_error");
  return endingOf(content, isFailure || isErrorType || isError === true || success === false || is_error);
}

/** The AI SDK wraps an output in its type. Before version 5 it gave a bare `result`. */
function sdkEnding(block: Loose): Ending {
  const { type, value, reason } = fieldsOf(block.output);
  if (type === "execution-denied") return refused(stringOf(reason) || "The call was denied.");
  if (type === undefined || value === undefined) return flaggedEnding(block.output ?? block.result, block);
  return endingOf(value, stringOf(type).startsWith("error") || undefined);
}

/** A part of an AI SDK `UIMessage` holds a call and, in some states, its result. */
function sdkToolPart(part: Loose, place: Place): Parsed[] {
  const { toolCallId: id, state } = part;
  const step = call(id, part.toolName ?? stringOf(part.type).slice("tool-".length), part.input ?? part.args, place);
  const withEnd = (ending: Ending): Parsed[] => [step, ended(id, ending, place)];
  if (state === "output-error") return withEnd(endingOf(part.errorText, true));
  if (state === "output-denied")
    return withEnd(refused(stringOf(fieldsOf(part.approval).reason) || "The call was denied."));
  if (state === "output-available" && part.preliminary) return withEnd(unfinished(textOf(part.output)));
  if (state === "output-available" || state === "result") return withEnd(endingOf(part.output ?? part.result));
  // Its arguments are still arriving, so it has not begun.
  return state === "input-streaming" || state === "partial-call" ? [] : [step];
}

function functionResponse({ id, response }: Loose, place: Place): Parsed {
  const { output, error } = fieldsOf(response);
  const isBare = Object.keys(fieldsOf(response)).length === 1;
  return ended(id, error ? endingOf(error, true) : endingOf((isBare && output) || response), place);
}

/** Gemini and Bedrock name a block by its one field. */
function untypedBlock(speaker: Speaker, block: Loose, place: Place): Parsed[] {
  const called = block.functionCall ?? block.function_call ?? block.toolUse;
  if (called) return readCall(called, place);
  const response = block.functionResponse ?? block.function_response;
  if (response) return [functionResponse(fieldsOf(response), place)];
  const returned = fieldsOf(block.toolResult);
  if (block.toolResult) return [ended(returned.toolUseId, flaggedEnding(returned.content, returned), place)];
  if (block.thought || SILENT_FIELDS.some((field) => field in block)) return [];
  if (typeof block.text === "string") return speech(speaker, block.text, place);
  const [field] = Object.keys(block);
  return field === undefined ? [] : [miss(`a block with the field ${quote(field)}`, place)];
}

export function readBlock(speaker: Speaker, content: unknown, place: Place): Parsed[] {
  if (typeof content === "string") return speech(speaker, content, place);
  const block = fieldsOf(content);
  const type = stringOf(block.type);
  if (type === "") return untypedBlock(speaker, block, place);
  if (SILENT.test(type) && !("toolCallId" in block && "state" in block)) return [];
  if (/(?:tool[_-](?:use|call)|^function_call)$/.test(type) && !("state" in block)) return readCall(block, place);
  const returned = (id: unknown, content: unknown): Parsed[] => [ended(id, flaggedEnding(content, block), place)];
  if (type.endsWith("tool_result"))
    return returned(block.tool_use_id ?? block.tool_call_id, block.content ?? block.output);
  if (type.endsWith("tool_call_response")) return returned(block.id, block.response ?? block.result);
  if (type === "tool-invocation") return sdkToolPart(fieldsOf(block.toolInvocation), place);
  if ("toolCallId" in block && "state" in block) return sdkToolPart(block, place);
  if (type === "tool-result") return [ended(block.toolCallId, sdkEnding(block), place)];
  if (type === "tool-error") return [ended(block.toolCallId, endingOf(block.error, true), place)];
  if (type === "compaction") return message("summary", textOf(block.content), place);
  if (type === "refusal") return message("agent", stringOf(block.refusal), place);
  if (type.endsWith("text")) return speech(speaker, stringOf(block.text ?? block.content), place);
  return [unknownType("block", type, place)];
}

/** Whether a tool's message holds results of its own, each with an id, or is itself one result. */
export function holdsResults(blocks: unknown): boolean {
  return listOf(blocks).some((each) => {
    const block = fieldsOf(each);
    const isNamed = "functionResponse" in block || "function_response" in block || "toolResult" in block;
    return isNamed || /^tool(?:[-_]result|-error|-approval-response|_call_response)$/.test(stringOf(block.type));
  });
}
