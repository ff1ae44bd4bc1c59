import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import {
  type AgentMiddleware,
  AIMessage,
  type BaseMessage,
  createMiddleware,
  type ToolCallRequest,
  ToolInvocationError,
  ToolMessage,
  tool,
} from "langchain";
import type { Hearing, Judge } from "../../agent/judge/judge.js";
import { tryJson } from "../../agent/loose.js";
import { messageOf } from "../../core/model/errors.js";
import { sameJson } from "../../core/model/json.js";
import { type Ledger, NotPerformed, RelianceError } from "../../index.js";
import { Bridge, type PlacedCall } from "./shared/bridge.js";
import type { AdapterOptions } from "./shared/options.js";
import { isReported, PositionTaken, repeatedInReply } from "./shared/outputs.js";
import { giveBack, newPositions, type Positions } from "./shared/positions.js";
import { heldIn, type Incoming, placedName, positionsPast } from "./shared/request.js";

export type { Judge } from "../../agent/judge/judge.js";
export { attempt, type Delegation, delegate } from "./shared/current.js";
export type { AdapterOptions, EffectOptions } from "./shared/options.js";

/**
 * Kept on each message of the model's, so that it is checkpointed with the calls that it places. LangGraph's task id
 * will not do for a position: it changes when a crash loses the last checkpoint, and when the model tries again.
 */
interface Stamp {
  readonly seen: number;
  readonly positions: [tool: string, Positions][];
  readonly calls: { id?: string; name: string; position: number }[];
  readonly run?: string;
  /** The ids of the calls that only repeat another in the same message. */
  readonly repeats?: (string | undefined)[];
}

interface Runtime {
  readonly configurable?: { readonly thread_id?: unknown };
}

type Handler<Output> = (request: ToolCallRequest) => Output | Promise<Output>;

function stampOf(message: BaseMessage | undefined): Stamp | undefined {
  return Object(message?.response_metadata).reliance;
}

const hasFailed = (message?: ToolMessage): boolean =>
  message !== undefined && (message.status === "error" || isReported(tryJson(message.text)));

/** LangChain has turned what a tool returned into text. */
const asReturned = (content: unknown): unknown => (typeof content === "string" && tryJson(content)) || content;

function incoming(messages: readonly BaseMessage[]): Incoming[] {
  const names = new Map<string | undefined, string>();
  return messages.flatMap((message): Incoming[] => {
    if (AIMessage.isInstance(message)) for (const { id, name } of message.tool_calls ?? []) names.set(id, name);
    if (ToolMessage.isInstance(message)) {
      const { tool_call_id: callId } = message;
      return [{ role: "tool", name: names.get(callId) ?? "", callId, isError: hasFailed(message) }];
    }
    const { type, text } = message;
    // Summarising middleware writes in the user's role.
    const isTyped = type === "human" && message.additional_kwargs.lc_source === undefined;
    return text && (isTyped || type === "ai") ? [{ role: isTyped ? "user" : "agent", text }] : [];
  });
}

/**
 * Where the conversation stands: as the last stamp left it, less the calls that got no outcome. Messages that a client
 * has sent back have no stamp, so there the ledger says.
 */
function positionsAfter(ledger: Ledger, run: string, messages: readonly BaseMessage[]): Map<string, Positions> {
  const at = messages.findLastIndex(stampOf);
  if (at < 0) return positionsPast(ledger, run, heldIn(incoming(messages)));
  const { positions = [], calls = [] } = structuredClone(stampOf(messages[at])) ?? {};
  const byTool = new Map(positions);
  const answers = messages.slice(at + 1).filter(ToolMessage.isInstance);
  for (const { id, name, position } of calls) {
    const answer = answers.find(({ tool_call_id }) => tool_call_id === id);
    if (!answer || answer.status === "error") giveBack(byTool.get(name) as Positions, position);
  }
  return byTool;
}

/** A tool that returns a `Command` has its message inside. */
function messageIn(output: unknown): ToolMessage | undefined {
  return [output, Object(output).update?.messages].flat().findLast(ToolMessage.isInstance);
}

function answer({ toolCall }: ToolCallRequest, value: unknown, status: "success" | "error"): ToolMessage {
  const isBlocks = Array.isArray(value) && value.length > 0 && value.every((block) => typeof block?.type === "string");
  const content = typeof value === "string" || isBlocks ? (value as string) : JSON.stringify(value ?? null);
  return new ToolMessage({ name: toolCall.name, tool_call_id: toolCall.id ?? "", content, status });
}

async function perform<Output>(
  bridge: Bridge,
  call: PlacedCall,
  position: number,
  request: ToolCallRequest,
  handler: Handler<Output>,
): Promise<Output | ToolMessage> {
  let output: Output | undefined;
  const result = await bridge
    .perform(call, position, async (args) => {
      try {
        output = await handler({ ...request, toolCall: { ...request.toolCall, args: args as object } });
      } catch (cause) {
        // Arguments are checked before the tool starts, and LangGraph starts an interrupted tool again from its top.
        const isEarly = ToolInvocationError.isInstance(cause) || Object(cause).name === "GraphInterrupt";
        throw isEarly ? new NotPerformed(messageOf(cause), { cause }) : cause;
      }
      const message = messageIn(output);
      if (message?.status === "error") throw new Error(message.text);
      return message?.content;
    })
    .catch((error) => {
      throw error instanceof NotPerformed && Object(error.cause).is_bubble_up ? error.cause : error;
    });
  return output ?? answer(request, result, "success");
}

/** As for any adapter. `conversation: true` makes each thread a conversation, named by its `thread_id`. */
export interface MiddlewareOptions extends Omit<AdapterOptions, "conversation"> {
  readonly conversation?: string | true;
}

/**
 * Middleware for `createAgent`. It gives each model call a fresh brief, runs the tools in `effects` at most once for
 * their position, and records the results of the others. The work is named by `run`, the `thread_id`, or both.
 */
export function reliance(ledger: Ledger, options: MiddlewareOptions = {}): AgentMiddleware {
  const isByThread = options?.conversation === true;
  const shared = new Bridge(ledger, isByThread ? { ...options, conversation: "thread" } : options, asReturned);
  /** By the reply that asked for a tool. A tool is not shown the model, and another thread's may be another provider's. */
  const hearings = new WeakMap<object, Hearing | undefined>();

  function bridgeOf({ configurable }: Runtime): Bridge {
    if (!isByThread) return shared;
    const id = configurable?.thread_id;
    if (id === undefined) throw new RelianceError("invalid", "`conversation: true` needs a thread_id.");
    return new Bridge(ledger, { ...options, conversation: String(id) }, asReturned);
  }

  function runOf({ configurable }: Runtime): string | undefined {
    return [options.run, configurable?.thread_id].filter((part) => part !== undefined).join("/") || undefined;
  }

  return createMiddleware({
    name: "reliance",
    // `wrapToolCall` runs these, since only it can see the message that asked.
    tools: shared.tools.map(({ name, description, schema }) => tool(() => "", { name, description, schema })),

    async wrapModelCall(request, handler) {
      const bridge = bridgeOf(request.runtime);
      const { messages } = request.state;
      // Other middleware may have chosen among the tools.
      const offered = request.tools.map((tool) => String(tool.name));
      bridge.checkEffects(offered, { areAll: false });
      const hearing = bridge.hearing(judgeWith(request.model as BaseChatModel));
      // A thread lasts over many requests, so only `run` can say that a message is the same one again.
      const turn = await bridge.hear(
        incoming(messages),
        bridge.conversation ? options.run : runOf(request.runtime),
        hearing,
      );
      const run = runOf(request.runtime) ?? (bridge.conversation && turn);
      const { text, seq: seen } = await bridge.brief(run);
      const { systemMessage: own } = request;
      const reply = await handler(
        text ? { ...request, systemMessage: own.concat(own.text ? `\n\n${text}` : text) } : request,
      );
      if (!AIMessage.isInstance(reply)) return reply;
      const texts = reply.contentBlocks.flatMap((block) => (block.type === "text" ? block.text : []));
      if (run) await bridge.replied({ run, seen, hearing }, { texts, hasCalls: Boolean(reply.tool_calls?.length) });
      hearings.set(reply, hearing);
      const byTool = positionsAfter(ledger, run ?? "", messages);
      const asked = (reply.tool_calls ?? []).filter(({ name }) => bridge.isEffect(name));
      const repeats = asked.filter(
        (call) => call !== asked.find(({ name, args }) => name === call.name && sameJson(args, call.args)),
      );
      const calls = asked.flatMap((call) => {
        const { id, name, args: input } = call;
        if (!run)
          throw new RelianceError(
            "invalid",
            "An effect needs a name for its work. Give a thread_id, or the option `run`.",
          );
        if (repeats.includes(call)) return [];
        const positions = byTool.get(name) ?? newPositions();
        byTool.set(name, positions);
        return [{ id, name, position: bridge.place({ run, name, input }, positions) }];
      });
      const stamp: Stamp = { seen, positions: [...byTool], calls, run, repeats: repeats.map(({ id }) => id) };
      reply.response_metadata = { ...reply.response_metadata, reliance: stamp };
      return reply;
    },

    async wrapToolCall(request, handler) {
      const { id, name, args: input } = request.toolCall;
      const bridge = bridgeOf(request.runtime);
      const { messages } = request.state;
      const at = messages.findLastIndex(AIMessage.isInstance);
      const { seen = ledger.seq, calls = [], repeats = [], run: stamped } = stampOf(messages[at]) ?? {};
      const run = runOf(request.runtime) ?? stamped ?? "run";
      const call = { run, name, input, seen, hearing: hearings.get(messages[at]) ?? bridge.hearing() };
      try {
        const own = bridge.tools.find((each) => each.name === name);
        if (own) return answer(request, await bridge.use(own, call), "success");
        if (repeats.includes(id)) throw repeatedInReply(name);
        if (!bridge.isEffect(name)) {
          return await bridge.observe(
            call,
            () => handler(request),
            (output) => {
              const message = messageIn(output);
              return { content: message?.text ?? "", failed: hasFailed(message) };
            },
          );
        }
        const placed = calls.find((each) => each.id === id && each.name === name);
        if (!placed)
          return answer(request, `${name} was not run, as the call has no position. Call it again.`, "error");
        const mark = placedName(run, { name, callId: id ?? "" }, heldIn(incoming(messages.slice(0, at))));
        return await perform(bridge, { ...call, mark }, placed.position, request, handler);
      } catch (error) {
        // Once any middleware wraps tools, LangChain ends the run on their errors. Without one, the model gets them.
        if (Object(error).is_bubble_up || request.runtime.signal?.aborted) throw error;
        return answer(request, messageOf(error), error instanceof PositionTaken ? "success" : "error");
      }
    },
  });
}

/** A judge for an adapter, `ingest` or `triage`. */
export function judgeWith(model: BaseChatModel): Judge {
  // Inside a graph, a model's reply is otherwise streamed to the user.
  return ({ prompt, schema, signal }) =>
    model.withStructuredOutput(schema).invoke(prompt, { signal, tags: ["nostream"] });
}
