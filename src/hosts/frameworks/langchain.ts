import {
  type AgentMiddleware,
  AIMessage,
  type BaseMessage,
  createMiddleware,
  type ToolCallRequest,
  ToolInvocationError,
  ToolMessage,
} from "langchain";
import { type Ledger, NotPerformed, RelianceError } from "../../index.js";
import { messageOf } from "../../model/errors.js";
import { Bridge, type PlacedCall, PositionTaken } from "./shared/bridge.js";
import type { AdapterOptions } from "./shared/options.js";
import { giveBack, newPositions, type Positions } from "./shared/positions.js";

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
}

type Handler<Output> = (request: ToolCallRequest) => Output | Promise<Output>;

function stampOf(message: BaseMessage | undefined): Stamp | undefined {
  return Object(message?.response_metadata).reliance;
}

/** Where the conversation stands: as the last stamp left it, less the calls that got no outcome. */
function positionsAfter(messages: readonly BaseMessage[]): Map<string, Positions> {
  const at = messages.findLastIndex(stampOf);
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

/**
 * Middleware for `createAgent`. It gives each model call a fresh brief, runs the tools in `effects` at most once for
 * their position, and records the results of the others. The work is named by `run`, the `thread_id`, or both.
 */
export function reliance(ledger: Ledger, options: Partial<AdapterOptions> = {}): AgentMiddleware {
  const bridge = new Bridge(ledger, options);

  function runOf({ configurable }: { configurable?: { thread_id?: unknown } }, isNeeded: boolean): string {
    const parts = [options.run, configurable?.thread_id].filter((part) => part !== undefined);
    if (parts.length > 0 || !isNeeded) return parts.join("/") || "run";
    throw new RelianceError("invalid", "An effect needs a name for its work. Give a thread_id, or the option `run`.");
  }

  return createMiddleware({
    name: "reliance",

    async wrapModelCall(request, handler) {
      // Other middleware may have chosen among the tools.
      const offered = request.tools.map((tool) => String(tool.name));
      bridge.checkEffects(offered, { areAll: false });
      const { text, seq: seen } = await bridge.brief();
      const { systemMessage: own } = request;
      const reply = await handler(
        text ? { ...request, systemMessage: own.concat(own.text ? `\n\n${text}` : text) } : request,
      );
      if (!AIMessage.isInstance(reply)) return reply;
      const byTool = positionsAfter(request.state.messages);
      const calls = (reply.tool_calls ?? []).flatMap(({ id, name, args: input }) => {
        if (!bridge.isEffect(name)) return [];
        const positions = byTool.get(name) ?? newPositions();
        byTool.set(name, positions);
        return [{ id, name, position: bridge.place({ run: runOf(request.runtime, true), name, input }, positions) }];
      });
      const stamp: Stamp = { seen, positions: [...byTool], calls };
      reply.response_metadata = { ...reply.response_metadata, reliance: stamp };
      return reply;
    },

    async wrapToolCall(request, handler) {
      const { id, name, args: input } = request.toolCall;
      const { seen = ledger.seq, calls = [] } = stampOf(request.state.messages.findLast(AIMessage.isInstance)) ?? {};
      const call = { run: runOf(request.runtime, false), name, input, seen };
      try {
        if (!bridge.isEffect(name)) {
          return await bridge.observe(
            call,
            () => handler(request),
            (output) => {
              const message = messageIn(output);
              return { content: message?.text ?? "", failed: message?.status === "error" };
            },
          );
        }
        const placed = calls.find((each) => each.id === id && each.name === name);
        if (!placed)
          return answer(request, `${name} was not run, as the call has no position. Call it again.`, "error");
        return await perform(bridge, call, placed.position, request, handler);
      } catch (error) {
        // Once any middleware wraps tools, LangChain ends the run on their errors. Without one, the model gets them.
        if (Object(error).is_bubble_up || request.runtime.signal?.aborted) throw error;
        return answer(request, messageOf(error), error instanceof PositionTaken ? "success" : "error");
      }
    },
  });
}
