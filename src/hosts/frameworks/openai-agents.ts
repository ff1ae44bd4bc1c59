import { AsyncLocalStorage } from "node:async_hooks";
import {
  Agent,
  type AgentInputItem,
  type AgentOutputType,
  type Handoff,
  handoff,
  type Model,
  type RunConfig,
  type RunContext,
  type RunItem,
  Runner,
  StreamedRunResult,
  type Tool,
  tool,
} from "@openai/agents";
import type { Judge } from "../../agent/judge/judge.js";
import { fieldsOf, listOf, stringOf } from "../../agent/loose.js";
import { type Ledger, RelianceError } from "../../index.js";
import type { Delegation } from "./shared/current.js";
import type { AdapterOptions } from "./shared/options.js";
import type { Incoming } from "./shared/request.js";
import { Run } from "./shared/run.js";

export type { Judge } from "../../agent/judge/judge.js";
export { attempt, type Delegation, delegate } from "./shared/current.js";
export type { AdapterOptions, EffectOptions } from "./shared/options.js";

/** The parts from which to build the agents of one run. */
export interface Parts {
  /** An agent's `instructions`: your own, then a fresh brief on each model call. */
  instructions<Context, Output extends AgentOutputType>(
    own?: string | ((context: RunContext<Context>, agent: Agent<Context, Output>) => string | Promise<string>),
  ): (context: RunContext<Context>, agent: Agent<Context, Output>) => Promise<string>;
  /** The SDK's `tool`, for a tool that runs as an effect or whose results are recorded. */
  readonly tool: typeof tool;
  /** The SDK's `handoff`. When it is taken it is recorded, and the receiver gets the slice as a system message. */
  handoff<Context, Output extends AgentOutputType>(
    agent: Agent<Context, Output>,
    options: Delegation & Parameters<typeof handoff<Context, Output>>[1],
  ): Handoff<Context, Output>;
}

/** The SDK keeps what a tool threw from the model, and so does this. But our refusals are written for the model. */
function explain(_: unknown, error: unknown): string {
  return error instanceof RelianceError ? error.message : "The tool failed.";
}

function incoming(items: readonly AgentInputItem[]): Incoming[] {
  return items.map(fieldsOf).flatMap(({ type, role, content, name, callId }): Incoming[] => {
    if (type === "function_call_result") return [{ role: "tool", name: stringOf(name), callId: stringOf(callId) }];
    const text =
      stringOf(content) ||
      listOf(content)
        .flatMap((part) => stringOf(fieldsOf(part).text) || [])
        .join("\n\n");
    return text && (role === "user" || role === "assistant")
      ? [{ role: role === "user" ? "user" : "agent", text }]
      : [];
  });
}

/** An agent's ledger tools, and the input that it has not yet heard. */
interface Joined {
  readonly tools: readonly Tool[];
  input?: readonly AgentInputItem[];
}

/** One call of a runner's `run`, and the adapter whose instructions its model had last. */
interface Running {
  readonly config: RunConfig;
  run?: Run;
}

/** By the function that is the agent's `instructions`. */
const joinedAgents = new WeakMap<object, Joined>();
const running = new AsyncLocalStorage<Running>();
let isJoined = false;

/** Records a run's replies. One that waits for an approval has not ended its turn. */
async function finish({ run }: Running, result: { newItems: RunItem[]; interruptions?: unknown[] }): Promise<void> {
  const items = result.newItems;
  const lastCall = items.findLastIndex(({ type }) => type.includes("_call"));
  const textsIn = (some: RunItem[]): string[] =>
    some
      .flatMap((item) => (item.type === "message_output_item" ? item.rawItem.content : []))
      .map((part) => stringOf(fieldsOf(part).text));
  await run?.replied({ texts: textsIn(items.slice(0, lastCall + 1)), hasCalls: true });
  await run?.replied({ texts: textsIn(items.slice(lastCall + 1)), hasCalls: Boolean(result.interruptions?.length) });
}

/**
 * The SDK shows a run's input only in an agent's `agent_start` event, which fires before anything of ours is called, and
 * reads its tools just as early. Only the runner has the model and the replies. So all are reached through the classes.
 * Agents with other instructions are left alone.
 */
function joinAgents(): void {
  if (isJoined) return;
  isJoined = true;
  const { emit, getAllTools } = Agent.prototype;
  const { run } = Runner.prototype;
  Agent.prototype.emit = function (this: Agent, type: string, ...rest: unknown[]) {
    const joined = type === "agent_start" && joinedAgents.get(this.instructions as object);
    // An agent that starts after a model call is a delegate, and the user's role then holds another agent's words.
    if (joined && (rest[0] as RunContext).usage.requests === 0) joined.input = rest[2] as AgentInputItem[];
    return Reflect.apply(emit, this, [type, ...rest]);
  };
  Agent.prototype.getAllTools = async function (this: Agent, ...rest) {
    const added = joinedAgents.get(this.instructions as object)?.tools ?? [];
    const own = await getAllTools.apply(this, rest);
    return [...own.filter(({ name }) => !added.some((each) => each.name === name)), ...added];
  };
  Runner.prototype.run = async function (this: Runner, ...given: unknown[]) {
    const own: Running = { config: this.config };
    const result = await running.run(own, () => Reflect.apply(run, this, given));
    if (!(result instanceof StreamedRunResult)) return finish(own, result).then(() => result);
    const completed = result.completed.then(() => finish(own, result));
    // A caller may read the stream, and never await this.
    completed.catch(() => {});
    return Object.defineProperty(result, "completed", { value: completed });
  };
}

function judgeOn(model: string | Model | undefined, config: Partial<RunConfig> = {}): Judge {
  return async ({ prompt, schema, signal }) => {
    const outputType = { type: "json_schema", name: "verdict", strict: true, schema } as AgentOutputType;
    return (await new Runner(config).run(new Agent({ name: "judge", model, outputType }), prompt, { signal }))
      .finalOutput;
  };
}

/**
 * Gives each model call a fresh brief, runs the tools in `effects` at most once for their position, and records the
 * results of the others. Make one for each request.
 */
export function reliance(ledger: Ledger, options: AdapterOptions): Parts {
  const run = new Run(ledger, options);
  const names: string[] = [];
  const tools = run.bridge.tools.map((each) => {
    const { name, description, schema: parameters } = each;
    return tool({ name, description, parameters, execute: (input) => run.use(each, input), errorFunction: explain });
  });
  joinAgents();

  // The SDK turns a throw into a string before `invoke` returns, so only a wrapper of `execute` can tell the two apart.
  function guarded(definition: Parameters<typeof tool>[0]) {
    const { name } = tool(definition);
    names.push(name);
    const execute = (input: unknown, context?: RunContext, details?: { toolCall?: { callId: string } }) => {
      const call = { name, input, callId: details?.toolCall?.callId, reply: context?.usage?.requests };
      return run
        .call(call, (given) => Reflect.apply(definition.execute, definition, [given, context, details]))
        .finally(() => run.pause());
    };
    const errorFunction = "errorFunction" in definition || definition.outputSchema ? definition.errorFunction : explain;
    const made = tool({ ...definition, name, execute, errorFunction } as typeof definition);
    if (!definition.needsApproval || !run.bridge.isEffect(name)) return made;
    const { needsApproval } = made;
    made.needsApproval = async (context, input, callId) => {
      if (!(await needsApproval(context, input, callId))) return false;
      await run.ask({ name, input, callId });
      await run.pause();
      return true;
    };
    return made;
  }

  return {
    instructions(own) {
      const joined: Joined = { tools };
      const instructions = async (...[context, agent]: Parameters<Exclude<typeof own, string | undefined>>) => {
        run.bridge.checkEffects(names);
        const text = typeof own === "function" ? await own(context, agent) : own;
        const now = running.getStore();
        const { model, modelProvider } = now?.config ?? {};
        if (now) now.run = run;
        // A trace goes to OpenAI, whoever serves the model.
        run.judgeBy(judgeOn(agent.model, { model, modelProvider, tracingDisabled: true }));
        if (joined.input) await run.meet(incoming(joined.input));
        joined.input = undefined;
        return [text, await run.brief()].filter(Boolean).join("\n\n");
      };
      joinedAgents.set(instructions, joined);
      return instructions;
    },
    tool: guarded as typeof tool,
    handoff(agent, { task, for: about, scope, budget, ...config }) {
      const { onInvokeHandoff, inputFilter } = handoff(agent, config);
      let content = "";
      return handoff(agent, config).clone({
        async onInvokeHandoff(context, args) {
          const receiver = await onInvokeHandoff(context, args);
          content = await run.delegate(receiver.name, { task, for: about, scope, budget });
          return receiver;
        },
        // After the caller's filter, so that one which drops the history does not drop the slice.
        inputFilter(given) {
          const data = inputFilter?.(given) ?? given;
          const { inputHistory: history } = data;
          const earlier = typeof history === "string" ? [{ role: "user" as const, content: history }] : history;
          return { ...data, inputHistory: [{ role: "system", content }, ...earlier] };
        },
      });
    },
  };
}

/** A judge for an adapter, `ingest` or `triage`. */
export function judgeWith(model: string | Model): Judge {
  return judgeOn(model);
}
