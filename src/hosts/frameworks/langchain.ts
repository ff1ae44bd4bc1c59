import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { ToolInputParsingException } from "@langchain/core/tools";
import {
  type AgentMiddleware,
  AIMessage,
  type BaseMessage,
  createMiddleware,
  type ToolCallRequest,
  ToolMessage,
  tool,
} from "langchain";
import { Exchange, type FoundMark, type RunMark } from "../../agent/exchange/exchange.js";
import type { AdapterOptions } from "../../agent/exchange/options.js";
import { ToldOfEarlier } from "../../agent/exchange/refusals.js";
import type { Judge } from "../../agent/judge/judge.js";
import { tryJson } from "../../agent/loose.js";
import { CALLS } from "../../coding/calls/reader.js";
import { messageOf, refuse } from "../../core/model/errors.js";
import { type Ledger, NotPerformed, RelianceError } from "../../index.js";
import { callBriefed, chatModelIn, lastReplyIn } from "./langchain-model.js";
import { callOf, incoming, modelInputOf, replyOf } from "./messages.js";

export { attempt, type Delegation, delegate } from "../../agent/exchange/current.js";
export type { AdapterOptions, EffectOptions } from "../../agent/exchange/options.js";
export type { Judge } from "../../agent/judge/judge.js";

/** As for any adapter. `conversation: true` makes each thread a conversation, named by its `thread_id`. */
export interface MiddlewareOptions extends Omit<AdapterOptions, "conversation"> {
  readonly conversation?: string | true;
}

interface Runtime {
  readonly configurable?: { readonly thread_id?: unknown; readonly __pregel_checkpointer?: unknown };
}

type LangChainCall = ToolCallRequest["toolCall"];
type Invoke = (call: LangChainCall, config: unknown) => Promise<unknown>;

/** LangChain has turned what a tool returned into text. */
const asReturned = (content: unknown): unknown => (typeof content === "string" && tryJson(content)) || content;

/** Each message of the model's carries the run's positions, since a middleware may trim or summarise those before it. */
function markIn(messages: readonly BaseMessage[]): FoundMark | undefined {
  const at = messages.findLastIndex((message) => Object(message.response_metadata).reliance);
  if (at < 0) return undefined;
  const mark: RunMark & { calls?: { name: string; position: number }[] } = Object(
    messages[at].response_metadata,
  ).reliance;
  const { seen, positions, calls = [] } = mark;
  // An earlier release counted the message's own calls as passed.
  const before = positions.map(([name, each]) => {
    const own = calls.flatMap((call) => (call.name === name ? call.position : []));
    return [name, { ...each, open: [...each.open, ...own] }] as const;
  });
  return { seen, positions: before, fromEnd: incoming(messages.slice(at)).length };
}

/** A tool that returns a `Command` has its message inside. */
function messageIn(output: unknown): ToolMessage | undefined {
  return [output, Object(output).update?.messages].flat().findLast(ToolMessage.isInstance);
}

function answer({ name, id = "" }: LangChainCall, value: unknown, status: "success" | "error"): ToolMessage {
  const isBlocks = Array.isArray(value) && value.length > 0 && value.every((block) => typeof block?.type === "string");
  const content = typeof value === "string" || isBlocks ? (value as string) : JSON.stringify(value ?? null);
  return new ToolMessage({ name, tool_call_id: id, content, status });
}

/**
 * Once any middleware wraps tools, LangChain ends the run on their errors, but for those of this brand. With it, a retry
 * middleware gets the tool's own error, and if none deals with it the model does, as it would without us.
 */
function forModel(error: unknown): unknown {
  if (Object(error).is_bubble_up || error instanceof ToolInputParsingException) return error;
  const own =
    error instanceof Error && Object.isExtensible(error) ? error : new Error(messageOf(error), { cause: error });
  return Object.defineProperty(own, "~brand", { value: "ToolInvocationError", configurable: true });
}

/** The guard is the tool itself, so every middleware is outside it, wherever it stands in the list. */
function guarding(exchange: Exchange, invoke: Invoke): Invoke {
  return async (toolCall, config) => {
    let ran: { output?: unknown; error?: unknown } | undefined;
    async function execute(args: unknown): Promise<unknown> {
      try {
        ran = { output: await invoke({ ...toolCall, args: args as object }, config) };
      } catch (error) {
        ran = { error };
        // Arguments are checked before the tool starts.
        throw error instanceof ToolInputParsingException ? new NotPerformed(error.message, { cause: error }) : error;
      }
      const message = messageIn(ran.output);
      if (message?.status === "error") throw new Error(message.text);
      return message ? message.content : ran.output;
    }
    try {
      const result = await exchange.call(callOf(toolCall), execute, { signal: Object(config).signal });
      return ran?.output ?? answer(toolCall, result, "success");
    } catch (error) {
      if (ran && "error" in ran) throw forModel(ran.error);
      if (error instanceof ToldOfEarlier) return answer(toolCall, error.message, "success");
      if (messageIn(ran?.output)?.status === "error") return ran?.output;
      if (error instanceof RelianceError) return answer(toolCall, error.message, "error");
      throw forModel(error);
    }
  };
}

/**
 * Middleware for `createAgent`. It gives each model call a fresh brief, runs the tools in `effects` at most once, and
 * records the results of the others. The work is named by `run`, the `thread_id`, or both.
 */
export function reliance(ledger: Ledger, options: MiddlewareOptions = {}): AgentMiddleware {
  function open({ configurable }: Runtime): Exchange {
    const thread = configurable?.thread_id === undefined ? undefined : String(configurable.thread_id);
    const isByThread = options?.conversation === true;
    if (isByThread && thread === undefined) refuse("invalid", "`conversation: true` needs a thread_id.");
    return new Exchange(ledger, isByThread ? { ...options, conversation: thread } : options, {
      calls: CALLS,
      thread,
      asReturned,
    });
  }
  const { tools } = open({ configurable: { thread_id: "thread" } });
  /** By the model's reply, and by its list of calls, which a middleware keeps when it masks the text. */
  const exchanges = new WeakMap<object, Promise<Exchange>>();
  const recorded = new WeakMap<object, Promise<void>>();
  const knownBy = (reply?: AIMessage) => reply && (exchanges.get(reply) ?? exchanges.get(reply.tool_calls ?? reply));

  /** Records the model's last reply as other middleware has left it. After a pause, its exchange is made anew. */
  async function afterReply(messages: readonly BaseMessage[], runtime: Runtime): Promise<Exchange> {
    const reply = messages.findLast(AIMessage.isInstance) ?? new AIMessage("");
    const resumed = async (exchange: Exchange): Promise<Exchange> =>
      exchange.resume(incoming(messages), markIn(messages)).then(() => exchange);
    exchanges.set(reply, knownBy(reply) ?? resumed(open(runtime)));
    const exchange = await (exchanges.get(reply) as Promise<Exchange>);
    const { texts, calls } = replyOf(reply);
    if (!recorded.has(reply)) recorded.set(reply, exchange.replied({ texts }, calls.length === 0));
    await recorded.get(reply);
    return exchange;
  }

  return createMiddleware({
    name: "reliance",
    // The exchange runs these.
    tools: tools.map(({ name, description, schema }) => tool(() => "", { name, description, schema })),

    async wrapModelCall(request, handler) {
      const { messages } = request.state;
      const isUnderway = ToolMessage.isInstance(messages.at(-1));
      const exchange =
        (isUnderway && (await knownBy(messages.findLast(AIMessage.isInstance)))) || open(request.runtime);
      // Other middleware may have chosen among the tools.
      exchange.checkEffects(
        request.tools.map(({ name }) => String(name)),
        { areAll: false },
      );
      exchange.judgeBy(judgeWith(request.model as BaseChatModel));
      const isStored = Boolean((request.runtime as Runtime).configurable?.__pregel_checkpointer);
      const { reply, isHeard } = await callBriefed([request, handler], async (shown) => {
        await exchange.hear(modelInputOf(messages, shown), { mark: markIn(messages), isStored });
        return exchange.brief();
      });
      const last = lastReplyIn(reply);
      if (!last || !isHeard) return reply;
      await exchange.ask(replyOf(last).calls);
      last.response_metadata = { ...last.response_metadata, reliance: exchange.mark };
      for (const key of [last, last.tool_calls ?? last]) exchanges.set(key, Promise.resolve(exchange));
      return reply;
    },

    async wrapToolCall(request: ToolCallRequest, handler) {
      const exchange = await afterReply(request.state.messages, request.runtime);
      const own = request.tool as { invoke?: Invoke } | undefined;
      if (own?.invoke) {
        const invoke = guarding(exchange, own.invoke.bind(own));
        return handler({ ...request, tool: Object.create(own, { invoke: { value: invoke } }) });
      }
      // A later middleware may supply the tool.
      const invoke = guarding(exchange, async (toolCall) => handler({ ...request, toolCall }));
      return (await invoke(request.toolCall, request.runtime)) as ToolMessage;
    },

    async afterAgent({ messages }, runtime) {
      const last = messages.findLast(AIMessage.isInstance);
      if (!knownBy(last)) return;
      const exchange = await afterReply(messages, runtime);
      if (last?.tool_calls?.length) await exchange.end();
    },
  });
}

/** A judge for an adapter, `ingest` or `triage`. */
export function judgeWith(model: BaseChatModel): Judge {
  // With the callbacks of the graph around it, the answer would be streamed to the user.
  return ({ prompt, schema, signal }) =>
    chatModelIn(model).withStructuredOutput(schema).invoke(prompt, { signal, callbacks: [] });
}
