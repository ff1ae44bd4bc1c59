// How one model call of a LangChain agent is heard and briefed, wherever in the list the middleware stands.
import { RunnablePassthrough } from "@langchain/core/runnables";
import { type AgentMiddleware, AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "langchain";
import { refuse } from "../../core/model/errors.js";

type ModelCall = Parameters<NonNullable<AgentMiddleware["wrapModelCall"]>>;
type Send = (messages: BaseMessage[]) => Promise<unknown>;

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

function withBrief(request: ModelCall[0], text: string): ModelCall[0] {
  const at = request.messages.findLastIndex((message) => !AIMessage.isInstance(message)) + 1;
  const messages = request.messages.toSpliced(at, 0, new HumanMessage(text));
  const { cache_control: cacheControl, ...modelSettings } = request.modelSettings ?? {};
  if (!cacheControl || at === 0) return { ...request, messages };
  return { ...request, modelSettings, messages: messages.with(at - 1, withBreakpoint(messages[at - 1], cacheControl)) };
}

/**
 * A model whose call by the agent goes through `intercept`, with the messages as all the middleware has left them. Only
 * the agent binds tools to it directly, so a middleware that asks it something of its own is not heard.
 */
function intercepted<Model extends object>(
  model: Model,
  intercept: (messages: BaseMessage[], send: Send) => unknown,
): Model {
  const bindTools = (...tools: unknown[]) =>
    Object.assign(new RunnablePassthrough(), {
      invoke: (messages: BaseMessage[], config: unknown) =>
        intercept(messages, (sent) =>
          Object(model)
            .bindTools(...tools)
            .invoke(sent, config),
        ),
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
  const model = intercepted(request.model, async (shown, send) => {
    briefed ??= briefFor(shown).then((brief) => (brief ? handler(withBrief(request, brief)) : undefined));
    return lastReplyIn(await briefed) ?? send(shown);
  });
  const unbriefed = await handler({ ...request, model });
  // A model's reply has an id, and one that a middleware has written itself has none.
  if (!briefed && lastReplyIn(unbriefed)?.id !== undefined) {
    const problem = "A later middleware replaced the model, so reliance cannot tell what that is shown.";
    refuse("invalid", problem, "Put reliance after that one.");
  }
  return { reply: (await briefed) ?? unbriefed, isHeard: briefed !== undefined };
}
