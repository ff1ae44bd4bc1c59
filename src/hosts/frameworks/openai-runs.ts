// How a run of the OpenAI Agents SDK is joined to an exchange: its input, its model, its tools and its replies.
import { AsyncLocalStorage } from "node:async_hooks";
import {
  Agent,
  type AgentOutputType,
  type CallModelInputFilter,
  InputGuardrailTripwireTriggered,
  type Model,
  type ModelRequest,
  type RunConfig,
  type RunItem,
  Runner,
  RunState,
  StreamedRunResult,
  type Tool,
} from "@openai/agents";
import type { Exchange } from "../../agent/exchange/exchange.js";
import type { Judge } from "../../agent/judge/judge.js";
import { reachableFrom } from "../../core/model/collections.js";
import { incoming, modelInputOf, replyOf } from "./messages.js";

// biome-ignore lint/suspicious/noExplicitAny: as in the SDK's own signatures
export type AnyAgent = Agent<any, any>;

/** An adapter, as a run needs it. */
export interface JoinedAdapter {
  readonly exchange: Exchange;
  /** The ledger's own tools. */
  readonly tools: readonly Tool[];
  /** Whether an agent gets the brief and those tools. */
  includes(agent: AnyAgent): boolean;
  /** Throws if the adapter's options do not fit an agent's tools. */
  check(agent: AnyAgent): void;
}

type RunOptions = { callModelInputFilter?: CallModelInputFilter; session?: unknown };
type RunMethod = (agent: AnyAgent, input: unknown, options?: RunOptions) => Promise<unknown>;

/** The run that is going on, and the brief for its next model call. */
export const running = new AsyncLocalStorage<{ readonly joined: JoinedAdapter; brief?: string }>();
const filters = new WeakSet<object>();
const wrapped = new WeakMap<object, Set<string>>();

/** Wraps a method of one object, once. Outside an adapter's run, every wrapper here only passes the call on. */
export function around<Target extends object, Name extends keyof Target & string>(
  target: Target,
  name: Name,
  wrap: (own: Target[Name]) => Target[Name],
): void {
  const names = wrapped.get(target) ?? new Set();
  if (names.has(name) || typeof target[name] !== "function") return;
  wrapped.set(target, names.add(name));
  Reflect.defineProperty(target, name, {
    value: wrap(Object(target[name]).bind(target)),
    configurable: true,
    writable: true,
  });
}

/**
 * An item that an input filter adds is saved in the caller's session. So the filter ends the instructions with the brief,
 * and it is moved from there. Beside history that the server holds it stays, since an item would be kept for good.
 */
function withBriefLast(request: ModelRequest): ModelRequest {
  const { input, systemInstructions = "", conversationId, previousResponseId } = request;
  const brief = running.getStore()?.brief;
  if (!brief || !systemInstructions.endsWith(brief) || conversationId || previousResponseId) return request;
  const items = typeof input === "string" ? [{ role: "user" as const, content: input }] : input;
  const own = systemInstructions.slice(0, -brief.length).replace(/\n\n$/, "");
  return { ...request, systemInstructions: own || undefined, input: [...items, { role: "user", content: brief }] };
}

function watchModel<Given extends string | Model | undefined>(model: Given): Given {
  if (typeof model !== "object") return model;
  around(model as Model, "getResponse", (own) => (request) => own(withBriefLast(request)));
  around(model as Model, "getStreamedResponse", (own) => (request) => own(withBriefLast(request)));
  return model;
}

/** An agent, and all that it can hand off to. */
export const agentsReachedFrom = (agent: AnyAgent): AnyAgent[] => [
  ...reachableFrom([agent], ({ handoffs = [] }) => handoffs.map((each) => ("agent" in each ? each.agent : each))),
];

function watchAgent(agent: AnyAgent): void {
  watchModel(agent.model);
  around(agent, "getAllTools", (own) => async (...given) => {
    const [tools, joined] = [await own(...given), running.getStore()?.joined];
    const added = joined?.includes(agent) ? joined.tools : [];
    return [...tools.filter(({ name }) => !added.some((each) => each.name === name)), ...added];
  });
}

export function judgeOn(model: string | Model | undefined, config: Partial<RunConfig> = {}): Judge {
  return async ({ prompt, schema, signal }) => {
    const outputType = { type: "json_schema", name: "verdict", strict: true, schema } as AgentOutputType;
    return (await new Runner(config).run(new Agent({ name: "judge", model, outputType }), prompt, { signal }))
      .finalOutput;
  };
}

/** Hears what the caller's own filter leaves for the model. In a nested run, the user's role holds an agent's words. */
function filterFor(
  joined: JoinedAdapter,
  config: RunConfig,
  options: RunOptions,
  isNested: boolean,
): CallModelInputFilter {
  const { exchange } = joined;
  const own = options.callModelInputFilter ?? config.callModelInputFilter;
  let listener: AnyAgent | undefined;
  const filter: CallModelInputFilter = async (given) => {
    const data = own ? await own(given) : given.modelData;
    const agent = given.agent as AnyAgent;
    const isBriefed = joined.includes(agent);
    if (isBriefed) joined.check(agent);
    // A trace goes to OpenAI, whoever serves the model.
    exchange.judgeBy(
      judgeOn(agent.model, { model: config.model, modelProvider: config.modelProvider, tracingDisabled: true }),
    );
    // After a handoff, a filter may have rewritten the user's words.
    listener ??= agent;
    const input = modelInputOf(given.modelData.input, data?.input ?? []);
    const latest = (count: number) => input.latest(count).filter(({ role }) => role !== "user");
    await exchange.hear(isNested || agent !== listener ? { ...input, latest } : input, {
      isStored: options.session !== undefined,
    });
    const brief = isBriefed ? await exchange.brief() : "";
    Object.assign(running.getStore() ?? {}, { brief });
    const instructions = data?.instructions ?? given.modelData.instructions;
    return brief ? { ...data, instructions: [instructions, brief].filter(Boolean).join("\n\n") } : data;
  };
  filters.add(filter);
  return Object.assign(filter, { preserveInputIdentity: own ? Object(own).preserveInputIdentity : true });
}

/** Records a run's replies. One that waits for an approval has not ended its turn. */
async function finish(
  exchange: Exchange,
  result: { newItems: RunItem[]; interruptions?: unknown[] },
  isNested: boolean,
): Promise<void> {
  const items = result.newItems;
  const lastCall = items.findLastIndex(({ type }) => type.includes("_call"));
  const textsIn = (some: RunItem[]): string[] =>
    some.flatMap((item) => (item.type === "message_output_item" ? replyOf(item.rawItem).texts : []));
  const isPaused = Boolean(result.interruptions?.length);
  await exchange.replied({ texts: textsIn(items.slice(0, lastCall + 1)) }, false);
  await exchange.replied({ texts: textsIn(items.slice(lastCall + 1)) }, !isPaused && !isNested);
}

/** A runner's `run`, with an adapter joined to it. */
export function joinedRun(joined: JoinedAdapter, { config }: Runner, run: RunMethod): RunMethod {
  const { exchange } = joined;
  return async (agent, input, given) => {
    const options = given ?? {};
    if (filters.has(options.callModelInputFilter ?? {})) return run(agent, input, options);
    const isNested = running.getStore()?.joined.exchange === exchange;
    for (const each of agentsReachedFrom(agent)) watchAgent(each);
    watchModel(config.model);
    around(config.modelProvider, "getModel", (own) => async (name) => watchModel(await own(name)));
    // An approved call runs before the model is asked anything.
    if (input instanceof RunState && !isNested) await exchange.resume(incoming(input.history));
    const filtered = { ...options, callModelInputFilter: filterFor(joined, config, options, isNested) };
    const fail = async (error: unknown): Promise<never> => {
      if (error instanceof InputGuardrailTripwireTriggered && !isNested) await exchange.reject();
      throw error;
    };
    const result = await running.run({ joined }, () => run(agent, input, filtered)).catch(fail);
    if (!(result instanceof StreamedRunResult)) return finish(exchange, result as never, isNested).then(() => result);
    const completed = result.completed.then(() => finish(exchange, result, isNested), fail);
    // A caller may read the stream, and never await this.
    completed.catch(() => {});
    return Object.defineProperty(result, "completed", { value: completed });
  };
}
