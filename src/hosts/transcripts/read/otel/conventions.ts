// Where each convention keeps a span's content: GenAI, in its present and earlier forms, OpenInference, the AI SDK's
// and Google ADK's.

import { fieldsOf, type Loose, listOf, stringOf, tryJson } from "../../../../agent/loose.js";
import { appendTo } from "../../../../core/model/collections.js";
import { quote } from "../../../../core/model/wording.js";
import { fromLangChain } from "../langchain.js";
import type { TraceSpan } from "./spans.js";

/** What a model was sent and what it answered, as chat messages. */
export interface ModelRequest {
  readonly sent: readonly unknown[];
  readonly answered: readonly unknown[];
  /** Attributes that could not be read. */
  readonly faults: readonly string[];
}

export interface ToolUse {
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
  readonly output: unknown;
  readonly isError: boolean;
}

const MODEL_OPERATIONS = new Set(["chat", "text_completion", "generate_content"]);
const MODEL_ATTRIBUTES = [
  "gen_ai.request.model",
  "gen_ai.input.messages",
  "gen_ai.prompt.0.role",
  "ai.prompt.messages",
];
const decoded = (value: unknown): unknown => (typeof value === "string" ? (tryJson(value) ?? value) : value);

export function kindOf({ attributes: all }: TraceSpan): "model" | "tool" | "agent" | undefined {
  const [operation, kind] = [all["gen_ai.operation.name"], all["openinference.span.kind"]];
  // ADK adds one span for a batch of calls, beside one for each.
  if (all["gen_ai.tool.name"] === "(merged tools)") return undefined;
  if (operation === "execute_tool" || kind === "TOOL" || kind === "RETRIEVER") return "tool";
  if (all["traceloop.span.kind"] === "tool" || "ai.toolCall.name" in all) return "tool";
  if (!operation && "gen_ai.tool.name" in all) return "tool";
  if (operation === "invoke_agent" || kind === "AGENT") return "agent";
  if (MODEL_OPERATIONS.has(stringOf(operation)) || kind === "LLM") return "model";
  const isEmbedding = operation === "embeddings" || all["llm.request.type"] === "embedding";
  return !isEmbedding && MODEL_ATTRIBUTES.some((key) => key in all) ? "model" : undefined;
}

/** The members of a list that was flattened into `PREFIX.0.FIELD`, `PREFIX.1.FIELD` and so on. */
function unflattened(attributes: Loose, prefix: string): Loose[] {
  const members = new Map<number, [string, unknown][]>();
  for (const [key, value] of Object.entries(attributes)) {
    const [, index, field] = (key.startsWith(prefix) && /^\.(\d+)\.(.+)/.exec(key.slice(prefix.length))) || [];
    if (field)
      appendTo(members, Number(index), [field.replace(/^(?:message|message_content|tool_call|document)\./, ""), value]);
  }
  return [...members].sort(([a], [b]) => a - b).map(([, fields]) => Object.fromEntries(fields));
}

/** Some libraries put a list of blocks, as JSON, where the text should be. */
function contentOf(content: unknown): unknown {
  const blocks = stringOf(content).startsWith("[{") ? listOf(decoded(content)).map(fieldsOf) : [];
  const isBlock = (block: Loose): boolean =>
    /text|tool|image|thinking/.test(stringOf(block.type) || Object.keys(block)[0]);
  return blocks.length > 0 && blocks.every(isBlock) ? blocks : content;
}

function flatMessages(attributes: Loose, prefix: string, role: string): Loose[] {
  return unflattened(attributes, prefix).map((fields) => ({
    role: fields.role ?? role,
    content: contentOf(fields.content) ?? unflattened(fields, "contents"),
    tool_call_id: fields.tool_call_id,
    tool_calls: unflattened(fields, "tool_calls").map((each) => ({
      id: each.id,
      name: each.name ?? each["function.name"],
      arguments: each.arguments ?? each["function.arguments"],
    })),
    function_call: fields.function_call_name && {
      name: fields.function_call_name,
      arguments: fields.function_call_arguments_json,
    },
  }));
}

/** Until 2025, GenAI had one event for each message. */
function eventMessages({ events }: TraceSpan, pattern: RegExp): Loose[] {
  return events.flatMap(({ name, attributes }) => {
    const found = pattern.exec(name);
    if (!found) return [];
    const body = { ...attributes, ...fieldsOf(decoded(attributes["gen_ai.event.content"])) };
    const { content, id, tool_calls } = { content: body.message, ...body, ...fieldsOf(decoded(body.message)) } as Loose;
    return [{ role: found[1] ?? "assistant", content: contentOf(content), tool_call_id: id, tool_calls }];
  });
}

function sdkAnswer(attributes: Loose): Loose[] {
  const content = attributes["ai.response.text"] ?? attributes["ai.response.object"];
  const tool_calls = attributes["ai.response.toolCalls"];
  return content || tool_calls ? [{ role: "assistant", content, tool_calls }] : [];
}

/** An agent's span may have the request or the answer as plain text. */
function plainText(attributes: Loose, key: string, role: string): Loose[] {
  const content = attributes["openinference.span.kind"] === "AGENT" && decoded(attributes[key]);
  return typeof content === "string" ? [{ role, content }] : [];
}

export function exchangeOf(span: TraceSpan): ModelRequest {
  const details = span.events.find(({ name }) => name === "gen_ai.client.inference.operation.details");
  const all = { ...details?.attributes, ...span.attributes };
  const faults: string[] = [];
  const json = (key: string): unknown => {
    const value = decoded(all[key]);
    if (typeof value === "string") faults.push(`the attribute ${quote(key)}, which is cut short or not JSON`);
    return value;
  };
  const firstOf = (...lists: (readonly unknown[])[]): readonly unknown[] => lists.find((list) => list.length > 0) ?? [];
  const request = fieldsOf(json("gcp.vertex.agent.llm_request"));
  const system = decoded(all["gen_ai.system_instructions"]) ?? fieldsOf(request.config).system_instruction;
  const sent = firstOf(
    listOf(json("gen_ai.input.messages")),
    flatMessages(all, "llm.input_messages", "user"),
    flatMessages(all, "gen_ai.prompt", "user"),
    listOf(json("ai.prompt.messages")),
    listOf(request.contents),
    eventMessages(span, /^gen_ai\.(system|user|assistant|tool)\.message$/),
    plainText(all, "input.value", "user"),
  );
  const answered = firstOf(
    listOf(json("gen_ai.output.messages")),
    flatMessages(all, "llm.output_messages", "assistant"),
    flatMessages(all, "gen_ai.completion", "assistant"),
    sdkAnswer(all),
    [fieldsOf(json("gcp.vertex.agent.llm_response")).content].filter(Boolean),
    eventMessages(span, /^gen_ai\.choice$/),
    plainText(all, "output.value", "assistant"),
  );
  return { sent: system ? [{ role: "system", content: system }, ...sent] : sent, answered, faults };
}

/** For each convention, the attributes that hold a tool's name, its call's id, its arguments and its result. */
const TOOL_ATTRIBUTES = [
  ["gen_ai.tool.name", "gen_ai.tool.call.id", "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"],
  ["ai.toolCall.name", "ai.toolCall.id", "ai.toolCall.args", "ai.toolCall.result"],
  ["tool.name", "tool.id", "input.value", "output.value"],
  ["", "tool_call.id", "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"],
  ["", "", "tool_arguments", "tool_response"],
  ["", "", "traceloop.entity.input", "traceloop.entity.output"],
];

export function toolUseOf({ attributes: all, name: spanName, error }: TraceSpan): ToolUse {
  const [name, id, given, returned] = TOOL_ATTRIBUTES[0].map((_, column) =>
    TOOL_ATTRIBUTES.map((keys) => all[keys[column]]).find((value) => value !== undefined),
  );
  const [input, output] = [decoded(given), decoded(returned)];
  const documents = unflattened(all, "retrieval.documents").map(({ content }) => content);
  // LangChain's tools return a message, which knows the call.
  const message = fromLangChain(fieldsOf(fieldsOf(output).output ?? output)) ?? {};
  const toolName = stringOf(name ?? message.name ?? all["traceloop.entity.name"]);
  const args = "traceloop.entity.input" in all ? listOf(fieldsOf(input).args) : [];
  return {
    id: stringOf(id ?? message.tool_call_id),
    name:
      all["openinference.span.kind"] === "RETRIEVER" ? "retrieve" : toolName || spanName.replace(/^execute_tool /, ""),
    input: args.length === 1 ? args[0] : input,
    output:
      documents.length > 0 ? documents : (message.content ?? (typeof output === "string" ? output : returned) ?? error),
    isError: error !== undefined || message.status === "error",
  };
}

export function conversationOf({ attributes }: TraceSpan): string {
  return stringOf(attributes["gen_ai.conversation.id"] ?? attributes["session.id"]);
}
