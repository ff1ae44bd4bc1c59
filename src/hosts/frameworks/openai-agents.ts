import {
  type Agent,
  type AgentOutputType,
  type Handoff,
  handoff,
  type Model,
  type RunConfig,
  type RunContext,
  Runner,
  tool,
} from "@openai/agents";
import type { Delegation } from "../../agent/exchange/current.js";
import { Exchange } from "../../agent/exchange/exchange.js";
import type { AdapterOptions } from "../../agent/exchange/options.js";
import type { Judge } from "../../agent/judge/judge.js";
import { CALLS } from "../../coding/calls/reader.js";
import { refuse } from "../../core/model/errors.js";
import { quote } from "../../core/model/wording.js";
import { type Ledger, RelianceError } from "../../index.js";
import {
  type AnyAgent,
  agentsReachedFrom,
  around,
  type JoinedAdapter,
  joinedRun,
  judgeOn,
  running,
} from "./openai-runs.js";

export { attempt, type Delegation, delegate } from "../../agent/exchange/current.js";
export type { AdapterOptions, EffectOptions } from "../../agent/exchange/options.js";
export type { Judge } from "../../agent/judge/judge.js";

/** The parts from which to build and run the agents of one request. */
export interface Parts {
  /** The SDK's `Runner`. Each agent that it runs gets a fresh brief on each model call, and in a chat the ledger's tools. */
  runner(config?: Partial<RunConfig>): Runner;
  /** The SDK's `tool`, for a tool that runs as an effect or whose results are recorded. */
  readonly tool: typeof tool;
  /** The SDK's `handoff`. When it is taken it is recorded, and the receiver's instructions end with the slice. */
  handoff<Context, Output extends AgentOutputType>(
    agent: Agent<Context, Output>,
    options: Delegation & Parameters<typeof handoff<Context, Output>>[1],
  ): Handoff<Context, Output>;
  /** An agent's `instructions`, where you cannot choose its runner. Taking it wraps `run` on the SDK's `Runner` class. */
  instructions<Context, Output extends AgentOutputType>(
    own?: string | ((context: RunContext<Context>, agent: Agent<Context, Output>) => string | Promise<string>),
  ): (context: RunContext<Context>, agent: Agent<Context, Output>) => Promise<string>;
}

/** The SDK keeps what a tool threw from the model, and so does this. But our refusals are written for the model. */
function explain(_: unknown, error: unknown): string {
  return error instanceof RelianceError ? error.message : "The tool failed.";
}

/** By the function that is an agent's `instructions`. */
const adapters = new WeakMap<object, JoinedAdapter>();
/** By run, the slice that each receiver has been handed. */
const slices = new WeakMap<RunContext<unknown>, Map<AnyAgent, string>>();
let joinsAllRunners = false;

/** From an agent's instructions, the SDK shows neither a run's input nor its model. Other agents are left alone. */
function joinAllRunners(): void {
  if (joinsAllRunners) return;
  joinsAllRunners = true;
  const { run } = Runner.prototype;
  Runner.prototype.run = function (this: Runner, agent: AnyAgent, input: unknown, options?: object) {
    const joined = agentsReachedFrom(agent)
      .map(({ instructions }) => adapters.get(instructions as object))
      .find(Boolean);
    const own = (...given: unknown[]) => Reflect.apply(run, this, given);
    return (joined ? joinedRun(joined, this, own) : own)(agent, input, options);
  } as typeof run;
}

/** An input filter would displace the runner's, and is refused beside history that the server holds. */
function handOver(receiver: AnyAgent, context: RunContext<unknown>, slice: string): void {
  slices.set(context, (slices.get(context) ?? new Map()).set(receiver, slice));
  around(receiver, "getSystemPrompt", (own) => async (now) => {
    const [text, given] = [await own(now), slices.get(now)?.get(receiver)];
    return given === undefined ? text : [text, given].filter(Boolean).join("\n\n");
  });
}

/**
 * Gives each model call a fresh brief, runs the tools in `effects` at most once, and records the results of the others.
 * Make one for each request.
 */
export function reliance(ledger: Ledger, options: AdapterOptions): Parts {
  const exchange = new Exchange(ledger, options, { calls: CALLS });
  /** By `invoke`, which the SDK's copies of a tool keep. */
  const guards = new Map<unknown, string>();
  const joined: JoinedAdapter = {
    exchange,
    tools: exchange.tools.map((own) =>
      tool({ ...own, parameters: own.schema, execute: (input) => exchange.use(own, input), errorFunction: explain }),
    ),
    includes: () => true,
    check({ tools }) {
      exchange.checkEffects([...guards.values()]);
      const bare = tools.find((each) => exchange.isEffect(each.name) && !guards.has(Object(each).invoke));
      if (bare)
        refuse("invalid", `The effect ${quote(bare.name)} would run unguarded. Make it with this adapter's \`tool\`.`);
    },
  };
  const byInstructions: JoinedAdapter = {
    ...joined,
    includes: (agent) => adapters.get(agent.instructions as object) === byInstructions,
  };
  const isJoined = (): boolean => running.getStore()?.joined.exchange === exchange;

  // The SDK turns a throw into a string before `invoke` returns, so only a wrapper of `execute` can tell the two apart.
  function guarded(definition: Parameters<typeof tool>[0]) {
    const { name } = tool(definition);
    const execute = (
      input: unknown,
      context?: RunContext,
      details?: { toolCall?: { callId: string }; signal?: AbortSignal },
    ) => {
      const run = (given: unknown) => Reflect.apply(definition.execute, definition, [given, context, details]);
      // Outside a joined run, no model call comes by to say what it was shown.
      const shown = isJoined() || definition.outputGuardrails?.length ? undefined : (output: unknown) => output;
      const call = { id: details?.toolCall?.callId ?? "", name, input };
      return exchange.call(call, run, { shown, reply: context?.usage?.requests, signal: details?.signal });
    };
    const errorFunction = "errorFunction" in definition || definition.outputSchema ? definition.errorFunction : explain;
    const made = tool({ ...definition, name, execute, errorFunction } as typeof definition);
    guards.set(made.invoke, name);
    if (!definition.needsApproval || !exchange.isEffect(name)) return made;
    const { needsApproval } = made;
    made.needsApproval = async (context, input, id = "") => {
      const isNeeded = await needsApproval(context, input, id);
      if (isNeeded) await exchange.ask([{ id, name, input }]);
      return isNeeded;
    };
    return made;
  }

  const instructions: Parts["instructions"] = (own) => {
    const made: (context: unknown, agent: unknown) => Promise<string> = async (context, agent) => {
      const text = typeof own === "function" ? await own(context as never, agent as never) : own;
      if (isJoined()) return text ?? "";
      if (options.conversation !== undefined && !running.getStore())
        refuse(
          "invalid",
          "This run began before the adapter could hear it. Take `instructions` from the adapter first, or use its `runner`.",
        );
      // A run that another adapter has joined gives this one no other way to its model.
      return [text, await exchange.brief()].filter(Boolean).join("\n\n");
    };
    adapters.set(made, byInstructions);
    return made as never;
  };

  return {
    runner(config) {
      const runner = new Runner(config);
      around(runner, "run", (own) => joinedRun(joined, runner, own as never) as typeof own);
      return runner;
    },
    tool: guarded as typeof tool,
    handoff(agent, { task, for: about, scope, budget, ...config }) {
      const made = handoff(agent, config);
      return made.clone({
        async onInvokeHandoff(context, args) {
          const receiver = await made.onInvokeHandoff(context, args);
          handOver(receiver, context, await exchange.delegate(receiver.name, { task, for: about, scope, budget }));
          return receiver;
        },
      });
    },
    // `runner.run(new Agent({ instructions: instructions() }))` looks up `run` before it calls this.
    get instructions() {
      joinAllRunners();
      return instructions;
    },
  };
}

/** A judge for an adapter, `ingest` or `triage`. */
export function judgeWith(model: string | Model): Judge {
  return judgeOn(model);
}
