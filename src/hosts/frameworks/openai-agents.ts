import { type Agent, type AgentOutputType, type Handoff, handoff, type RunContext, tool } from "@openai/agents";
import { type Ledger, RelianceError } from "../../index.js";
import type { Delegation } from "./shared/current.js";
import type { AdapterOptions } from "./shared/options.js";
import { Run } from "./shared/run.js";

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

/**
 * Gives each model call a fresh brief, runs the tools in `effects` at most once for their position, and records the
 * results of the others. Make one for each try at the work that `run` names.
 */
export function reliance(ledger: Ledger, options: AdapterOptions): Parts {
  const run = new Run(ledger, options);
  const names: string[] = [];

  // The SDK turns a throw into a string before `invoke` returns, so only a wrapper of `execute` can tell the two apart.
  function guarded(definition: Parameters<typeof tool>[0]) {
    const { name } = tool(definition);
    names.push(name);
    const execute = (input: unknown, ...rest: unknown[]) =>
      run.call({ name, input }, (given) => Reflect.apply(definition.execute, definition, [given, ...rest]));
    const errorFunction = "errorFunction" in definition || definition.outputSchema ? definition.errorFunction : explain;
    return tool({ ...definition, name, execute, errorFunction } as typeof definition);
  }

  return {
    instructions: (own) => async (context, agent) => {
      run.bridge.checkEffects(names);
      const text = typeof own === "function" ? await own(context, agent) : own;
      return [text, await run.brief()].filter(Boolean).join("\n\n");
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
