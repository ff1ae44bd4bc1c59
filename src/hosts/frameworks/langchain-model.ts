// How one model call of a LangChain agent is heard and briefed, wherever in the list the middleware stands.
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { RunnablePassthrough } from "@langchain/core/runnables";
import { type AgentMiddleware, AIMessage, type BaseMessage, HumanMessage, SystemMessage, ToolMessage } from "langchain";
import { BRIEF_OPENING } from "../../agent/exchange/brief.js";
import { refuse } from "../../core/model/errors.js";

type ModelCall = Parameters<NonNullable<AgentMiddleware["wrapModelCall"]>>;

/** A call as all the middleware has left it, and the way on to the model. */
interface Sending {
  readonly messages: BaseMessage[];
  readonly settings: Record<string, unknown>;
  readonly send: (messages: BaseMessage[], settings: Sending["settings"]) => Promise<unknown>;
}

/** Anthropic's automatic caching marks the last block. No later request has that brief, so the mark goes before it. */
function withBreakpoint(message: BaseMessage, cache_control: unknown): BaseMessage {
  const { content } = message;
  if (ToolMessage.isInstance(message))
    return new HumanMessage({
      content: [{ type: "tool_result", tool_use_id: message.tool_call_id, content, cache_control }],
    });
  const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
  return new HumanMessage({
    content: blocks.map((block, at) => (at === blocks.length - 1 ? { cache_control, ...block } : block)),
  });
}

const isBrief = (message: BaseMessage): boolean =>
  HumanMessage.isInstance(message) && message.text.startsWith(BRIEF_OPENING);

/** After the messages, or before the start of a reply that the caller has written. */
const withBrief = (messages: BaseMessage[], text: string): BaseMessage[] =>
  messages.toSpliced(
    messages.findLastIndex((message) => !AIMessage.isInstance(message)) + 1,
    0,
    new HumanMessage(text),
  );

/** A later middleware may have rebuilt the messages from the graph's state, which has no brief, or asked for caching. */
function sendBriefed(text: string, { messages: given, settings, send }: Sending): Promise<unknown> {
  const messages = given.some(isBrief) ? given : withBrief(given, text);
  const [at, { cache_control: cacheControl, ...uncached }] = [messages.findLastIndex(isBrief), settings];
  if (!cacheControl || at === 0 || SystemMessage.isInstance(messages[at - 1])) return send(messages, settings);
  return send(messages.with(at - 1, withBreakpoint(messages[at - 1], cacheControl)), uncached);
}

/**
 * A model whose call by the agent goes through `intercept`. Only the agent binds tools to it directly, so a middleware
 * that asks it something of its own is not heard.
 */
function intercepted<Model extends object>(model: Model, intercept: (sending: Sending) => unknown): Model {
  const bindTools = (tools: unknown, settings: Sending["settings"] = {}) =>
    Object.assign(new RunnablePassthrough(), {
      invoke(messages: BaseMessage[], config: unknown) {
        const send: Sending["send"] = (sent, own) => Object(model).bindTools(tools, own).invoke(sent, config);
        return intercept({ messages, settings, send });
      },
    });
  return new Proxy(model, {
    get(_, key) {
      const value = Object(model)[key];
      // `withConfig` and `pipe` give a runnable that has the model inside.
      if (key === "bound" && value) return intercepted(value, intercept);
      if (key === "steps" && value) return value.map((step: object) => intercepted(step, intercept));
      if (typeof value !== "function" || key === "constructor") return value;
      return key === "bindTools" ? bindTools : value.bind(model);
    },
  });
}

/** With a response format, a reply is a list of messages. */
export const lastReplyIn = (reply: unknown): AIMessage | undefined =>
  [reply, Object(reply).messages].flat().findLast(AIMessage.isInstance);

/**
 * A later middleware may mask the messages, so `briefFor` gets them at the model. A brief must pass that mask too, so
 * with one the request goes down the chain again. It is not heard if a later middleware answers in the model's place.
 */
export async function callBriefed([request, handler]: ModelCall, briefFor: (shown: BaseMessage[]) => Promise<string>) {
  let briefed: Promise<AIMessage | undefined> | undefined;
  const again = (brief: string) =>
    handler({
      ...request,
      messages: withBrief(request.messages, brief),
      model: intercepted(request.model, (sending) => sendBriefed(brief, sending)),
    });
  const model = intercepted(request.model, async ({ messages, settings, send }) => {
    briefed ??= briefFor(messages).then((brief) => (brief ? again(brief) : undefined));
    return lastReplyIn(await briefed) ?? send(messages, settings);
  });
  const unbriefed = await handler({ ...request, model });
  // A model's reply has an id, and one that a middleware has written itself has none.
  if (!briefed && lastReplyIn(unbriefed)?.id !== undefined) {
    const problem = "A later middleware replaced the model, so reliance cannot tell what that is shown.";
    refuse("invalid", problem, "Put reliance after that one.");
  }
  return { reply: (await briefed) ?? unbriefed, isHeard: briefed !== undefined };
}

/** The model inside what `withConfig` or `pipe` gives. */
export function chatModelIn(runnable: object): BaseChatModel {
  const { bound, steps = [] } = Object(runnable);
  const inner = bound ?? steps.find((step: object) => "bindTools" in step || "bound" in step);
  return inner ? chatModelIn(inner) : (runnable as BaseChatModel);
}
