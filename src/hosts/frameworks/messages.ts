// The messages of OpenAI's two APIs, of its Agents SDK, of Anthropic, the AI SDK and LangChain differ little. This reads them all.

import { createHash } from "node:crypto";
import { BRIEF_OPENING } from "../../agent/exchange/brief.js";
import type { HeldResult, Incoming, ModelReply, RequestedCall } from "../../agent/exchange/request.js";
import { fieldsOf, type Loose, listOf, stringOf, tryJson } from "../../agent/loose.js";
import { userSpeech } from "../../coding/logs/speech.js";

const TEXTS = new Set<unknown>(["text", "input_text", "output_text"]);
const CALLS = new Set<unknown>(["tool-call", "tool_use", "function_call"]);
const RESULTS = new Set<unknown>([
  "tool",
  "tool-result",
  "tool_result",
  "function_call_output",
  "function_call_result",
]);
const ROLES: Loose = { user: "user", human: "user", assistant: "agent", ai: "agent" };

const idOf = (part: Loose): string =>
  stringOf(part.toolCallId ?? part.tool_call_id ?? part.tool_use_id ?? part.callId ?? part.call_id ?? part.id);

export function callOf(given: unknown): RequestedCall {
  const part = { ...fieldsOf(given), ...fieldsOf(fieldsOf(given).function) };
  const input = part.input ?? part.args ?? part.arguments ?? {};
  const parsed = typeof input === "string" ? (tryJson(input || "{}") ?? input) : input;
  return { id: idOf(part), name: stringOf(part.toolName ?? part.name), input: parsed };
}

/** What the model reads of a result that its framework has wrapped, as `{ type: "json", value }` or `{ type: "text", text }`. */
function contentOf(output: unknown): unknown {
  const { type, value, text } = fieldsOf(output);
  if (type === "json") return JSON.stringify(value);
  return type === undefined ? output : (value ?? text ?? output);
}

function resultOf(part: Loose, names: ReadonlyMap<string, string>): HeldResult {
  const id = idOf(part);
  const kind = stringOf(fieldsOf(part.output).type);
  const isError = /^(?:error|execution-denied)/.test(kind) || part.status === "error" || part.is_error === true;
  return {
    id,
    name: stringOf(part.toolName) || (names.get(id) ?? stringOf(part.name)),
    content: part.content ?? contentOf(part.output),
    isError,
  };
}

const partsOf = ({ content }: Loose): Loose[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : listOf(content).map(fieldsOf);

export function replyOf(message: unknown): ModelReply {
  const [fields, parts] = [fieldsOf(message), partsOf(fieldsOf(message))];
  const listed = listOf(fields.tool_calls);
  const inline = [fields, ...parts].filter(({ type, providerExecuted }) => CALLS.has(type) && !providerExecuted);
  return {
    texts: parts.flatMap(({ type, text }) => (TEXTS.has(type) && stringOf(text)) || []),
    calls: (listed.length > 0 ? listed : inline).map(callOf),
  };
}

function digestOf(file: Loose): string {
  const hash = createHash("sha256");
  for (const value of Object.values(file))
    hash.update(value instanceof Uint8Array ? value : (JSON.stringify(value) ?? ""));
  return hash.digest("hex").slice(0, 12);
}

/** What the user typed, less what a framework put in the user's role. */
function typedOf(message: Loose): string | undefined {
  const whole = replyOf(message).texts.join("\n\n");
  // LangChain's summarising middleware writes in the user's role, and an application may have kept a brief.
  if (fieldsOf(message.additional_kwargs).lc_source !== undefined || whole.startsWith(BRIEF_OPENING)) return undefined;
  const typed = userSpeech(whole, { source: "" }).find(({ speaker }) => speaker === "user")?.text;
  // A picture with no words is a message too, and begins a piece of work.
  const files =
    whole === "" ? partsOf(message).filter(({ type }) => /image|audio|file|document/.test(stringOf(type))) : [];
  return typed ?? (files.map((file) => `[${file.type} ${digestOf(file)}]`).join(" ") || undefined);
}

export function incoming(messages: readonly unknown[]): Incoming[] {
  const [read, names] = [[] as Incoming[], new Map<string, string>()];
  for (const message of messages.map(fieldsOf)) {
    const role = CALLS.has(message.type) ? "agent" : ROLES[stringOf(message.role ?? message.type)];
    const isResult = RESULTS.has(message.type) || message.tool_call_id !== undefined;
    const results = isResult
      ? [message]
      : role === "agent"
        ? []
        : partsOf(message).filter(({ type }) => RESULTS.has(type));
    for (const part of results) read.push({ role: "tool", ...resultOf(part, names) });
    const text = role === "user" ? typedOf(message) : undefined;
    if (text) read.push({ role: "user", text });
    if (role !== "agent") continue;
    const { texts, calls } = replyOf(message);
    for (const { id, name } of calls) names.set(id, name);
    // OpenAI's Responses API gives each call of one reply an item of its own.
    const before =
      CALLS.has(message.type) && read.at(-1)?.role === "agent" ? (read.pop() as ModelReply) : { texts, calls: [] };
    read.push({ role: "agent", texts: before.texts, calls: [...before.calls, ...calls] });
  }
  return read;
}

/** The messages as a filter has left them for the model. It may also have added some, or dropped some. */
export function asFiltered(messages: readonly Incoming[], filtered: readonly Incoming[]): Incoming[] {
  const textsOf = (some: readonly Incoming[]): string[] =>
    some.flatMap((each) => (each.role === "user" ? each.text : []));
  const [before, after] = [new Set(textsOf(messages)), new Set(textsOf(filtered))];
  const changed = textsOf(filtered).filter((text) => !before.has(text));
  const replies = new Set(filtered.flatMap((each) => (each.role === "agent" ? each.texts : [])));
  const results = filtered.filter((each) => each.role === "tool");
  const shown = messages.toReversed().map((message): Incoming => {
    if (message.role === "tool") {
      const at = results.findLastIndex(({ id }) => id === message.id);
      return at < 0 ? { ...message, isHidden: true } : results.splice(at)[0];
    }
    if (message.role === "agent") return { ...message, isHidden: !message.texts.every((text) => replies.has(text)) };
    return after.has(message.text) ? message : { role: "user", text: changed.pop() ?? "", original: message.text };
  });
  return shown.reverse();
}
