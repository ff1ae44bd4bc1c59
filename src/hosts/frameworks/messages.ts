// The messages of OpenAI's two APIs, of its Agents SDK, of Anthropic, the AI SDK and LangChain differ little. This reads them all.

import { createHash } from "node:crypto";
import { BRIEF_OPENING } from "../../agent/exchange/brief.js";
import type { Incoming, ModelInput, ModelReply, RequestedCall } from "../../agent/exchange/request.js";
import { fieldsOf, type Loose, listOf, stringOf, textOf, tryJson } from "../../agent/loose.js";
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
const ROLES = new Map<unknown, string>(
  Object.entries({ user: "user", human: "user", assistant: "agent", ai: "agent" }),
);

const idOf = (part: Loose): string =>
  stringOf(part.toolCallId ?? part.tool_call_id ?? part.tool_use_id ?? part.callId ?? part.call_id ?? part.id);

export function callOf(given: unknown): RequestedCall {
  const part = fieldsOf(given);
  const { toolName, name, input: own, args, arguments: listed } = fieldsOf(part.function ?? part);
  const input = own ?? args ?? listed ?? {};
  const parsed = typeof input === "string" ? (tryJson(input || "{}") ?? input) : input;
  return { id: idOf(part), name: stringOf(toolName ?? name), input: parsed };
}

/** What the model reads of a result that its framework has wrapped, as `{ type: "json", value }` or `{ type: "text", text }`. */
function textShown(output: unknown): string {
  const { type, value, text } = fieldsOf(output);
  return type === "json" ? JSON.stringify(value) : textOf(type === undefined ? output : (value ?? text ?? output));
}

function resultOf(part: Loose, names: ReadonlyMap<string, string>): Incoming {
  const id = idOf(part);
  const kind = stringOf(fieldsOf(part.output).type);
  return {
    role: "tool",
    id,
    name: stringOf(part.toolName) || (names.get(id) ?? stringOf(part.name)),
    read: () => (part.content === undefined ? textShown(part.output) : textOf(part.content)),
    isError:
      kind.startsWith("error") || kind === "execution-denied" || part.status === "error" || part.is_error === true,
  };
}

const partsOf = ({ content }: Loose): Loose[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : listOf(content).map(fieldsOf);

const textsIn = (parts: readonly Loose[]): string[] =>
  parts.filter(({ type, text }) => TEXTS.has(type) && stringOf(text)).map(({ text }) => text as string);

export function replyOf(message: unknown, parts = partsOf(fieldsOf(message))): ModelReply {
  const fields = fieldsOf(message);
  const listed = listOf(fields.tool_calls);
  const inline = (CALLS.has(fields.type) ? [fields] : parts).filter(
    (part) => CALLS.has(part.type) && !part.providerExecuted,
  );
  return { texts: textsIn(parts), calls: (listed.length > 0 ? listed : inline).map(callOf) };
}

function digestOf(file: Loose): string {
  const hash = createHash("sha256");
  for (const value of Object.values(file))
    hash.update(value instanceof Uint8Array ? value : (JSON.stringify(value) ?? ""));
  return hash.digest("hex").slice(0, 12);
}

/** What the user typed, less what a framework put in the user's role. */
function typedOf(message: Loose, parts: readonly Loose[]): string | undefined {
  const whole = textsIn(parts).join("\n\n");
  // LangChain's summarising middleware writes in the user's role, and an application may have kept a brief.
  if (fieldsOf(message.additional_kwargs).lc_source !== undefined || whole.startsWith(BRIEF_OPENING)) return undefined;
  const typed = userSpeech(whole, { source: "" }).find(({ speaker }) => speaker === "user")?.text;
  // A picture with no words is a message too, and begins a piece of work.
  const files = whole === "" ? parts.filter(({ type }) => /image|audio|file|document/.test(stringOf(type))) : [];
  return typed ?? (files.map((file) => `[${file.type} ${digestOf(file)}]`).join(" ") || undefined);
}

export function incoming(messages: readonly unknown[]): Incoming[] {
  const [read, names] = [[] as Incoming[], new Map<string, string>()];
  for (const message of messages.map(fieldsOf)) {
    const { type } = message;
    const parts = partsOf(message);
    const role = CALLS.has(type) ? "agent" : ROLES.get(message.role ?? type);
    if (RESULTS.has(type) || message.tool_call_id !== undefined) read.push(resultOf(message, names));
    else if (role === "agent") {
      const { texts, calls } = replyOf(message, parts);
      for (const { id, name } of calls) names.set(id, name);
      // OpenAI's Responses API gives each call of one reply an item of its own.
      const last = CALLS.has(type) ? read.at(-1) : undefined;
      if (last?.role === "agent") read[read.length - 1] = { ...last, calls: [...last.calls, ...calls] };
      else read.push({ role, texts, calls });
    } else {
      for (const part of parts) if (RESULTS.has(part.type)) read.push(resultOf(part, names));
      const text = role === "user" && typedOf(message, parts);
      if (text) read.push({ role, text });
    }
  }
  return read;
}

/** The messages as a filter has left them for the model. It may also have added some, or dropped some. */
function asFiltered(messages: readonly Incoming[], filtered: readonly Incoming[]): Incoming[] {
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
    if (after.has(message.text)) return message;
    const text = changed.pop() ?? "";
    // What a filter has put around the words, such as a retrieved document, is not the user's.
    return text.includes(message.text) ? message : { role: "user", text, original: message.text };
  });
  return shown.reverse();
}

/** `shown` is what a filter has left of the messages for the model. */
export function modelInputOf(messages: readonly unknown[], shown = messages): ModelInput {
  const hasWords = (message: Loose, words: string): boolean =>
    ROLES.get(message.role ?? message.type) === "user" && typedOf(message, partsOf(message))?.includes(words) === true;
  // The model may get a system message before them.
  const isUnfiltered =
    shown === messages || messages.every((message, at) => message === shown.at(at - messages.length));
  return {
    latest: (count) =>
      isUnfiltered ? incoming(messages.slice(-count)) : asFiltered(incoming(messages), incoming(shown)),
    says: (words) => shown.some((message) => hasWords(fieldsOf(message), words)),
  };
}
