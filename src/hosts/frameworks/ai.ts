import { PassThrough } from "node:stream";
import {
  generateText,
  jsonSchema,
  type LanguageModel,
  type LanguageModelMiddleware,
  Output,
  type StopCondition,
  type Tool,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import { Exchange } from "../../agent/exchange/exchange.js";
import type { AdapterOptions } from "../../agent/exchange/options.js";
import type { Judge } from "../../agent/judge/judge.js";
import { fieldsOf, stringOf } from "../../agent/loose.js";
import { CALLS } from "../../coding/calls/reader.js";
import { refuse } from "../../core/model/errors.js";
import { optionsOf } from "../../core/model/parse.js";
import { quote } from "../../core/model/wording.js";
import type { Ledger } from "../../index.js";
import { incoming, modelInputOf, replyOf } from "./messages.js";

export { attempt, type Delegation, delegate } from "../../agent/exchange/current.js";
export type { AdapterOptions, EffectOptions } from "../../agent/exchange/options.js";
export type { Judge } from "../../agent/judge/judge.js";

type SdkModel = Parameters<typeof wrapLanguageModel>[0]["model"];
type Params = Parameters<SdkModel["doGenerate"]>[0];
type SdkExecute = NonNullable<Tool["execute"]>;

/** Settings to spread into `generateText`, `streamText` or a `ToolLoopAgent`. */
export interface Settings<Tools extends ToolSet> {
  readonly tools: Tools;
  readonly prepareStep: (step: { model: LanguageModel }) => Promise<{ model: LanguageModel }>;
  /** Only if it was given. */
  readonly stopWhen?: StopCondition<Tools>;
}

/** As for any adapter, with the two settings of the SDK's that it passes on. */
export interface SettingsOptions<Tools extends ToolSet> extends AdapterOptions {
  readonly tools?: Tools;
  /** Given here, it also ends a turn that it cuts short, so that the judge reads the results which the model has had. */
  readonly stopWhen?: StopCondition<NoInfer<Tools>> | readonly StopCondition<NoInfer<Tools>>[];
}

/** The SDK must know at once whether a tool streams, and an effect's cannot be called to find out until its intent is stored. */
const knownToStream = new WeakSet<SdkExecute>();
const NO_RESULT = "This was done earlier, and its result cannot be shown again.";

const isStream = (output: unknown): output is AsyncIterable<unknown> => Symbol.asyncIterator in Object(output);

/** A tool's progress as it comes. Its last value is its result, which a replay gives alone. */
async function* streamed(progress: PassThrough, result: Promise<unknown>): AsyncGenerator<unknown> {
  let last: { value: unknown } | undefined;
  for await (last of progress) yield last?.value;
  const output = await result;
  if (!last || last.value !== output) yield output;
}

function guarded(exchange: Exchange, name: string, tool: Tool): Tool {
  const { execute: own, toModelOutput } = tool;
  if (!own) return tool;
  const replayed = new Set<string>();

  const execute: SdkExecute = (input, options) => {
    const { toolCallId = "", messages, abortSignal: signal } = options ?? {};
    const progress = new PassThrough({ objectMode: true });
    let streams =
      Object(own)[Symbol.toStringTag] === "AsyncGeneratorFunction" ||
      (exchange.isEffect(name) && knownToStream.has(own));
    async function run(given: unknown): Promise<unknown> {
      replayed.delete(toolCallId);
      const output = own?.call(tool, given, options);
      if (!isStream(output)) return output;
      streams = Boolean(knownToStream.add(own as SdkExecute));
      let value: unknown;
      for await (value of output) progress.write({ value });
      return value;
    }
    replayed.add(toolCallId);
    const result = exchange.call({ id: toolCallId, name, input }, run, {
      reply: messages?.length || undefined,
      messages: () => incoming(messages ?? []),
      signal,
    });
    const end = () => progress.end();
    result.then(end, end);
    return streams ? streamed(progress, result) : result;
  };

  return {
    ...tool,
    execute,
    async onInputAvailable(options) {
      await exchange.ask([{ id: options.toolCallId, name, input: options.input }]);
      await tool.onInputAvailable?.(options);
    },
    ...(toModelOutput && {
      async toModelOutput(given) {
        try {
          return await toModelOutput.call(tool, given);
        } catch (error) {
          // A stored result is JSON, and one that a person settled may be missing.
          if (!replayed.has(given.toolCallId)) throw error;
          return { type: "text", value: NO_RESULT };
        }
      },
    }),
  } as Tool;
}

/** Records what a model's output says, whole or as streamed. */
function recordReply(exchange: Exchange, parts: readonly object[]): Promise<void> {
  const texts = new Map<unknown, string>();
  for (const [at, { type, id, text, delta }] of parts.map(fieldsOf).entries()) {
    if (type === "text") texts.set(at, stringOf(text));
    if (type === "text-delta") texts.set(id, (texts.get(id) ?? "") + stringOf(delta));
  }
  // The SDK has yet to parse the calls, and `onInputAvailable` gets them then.
  return exchange.replied({ texts: [...texts.values()] }, replyOf({ content: parts }).calls.length === 0);
}

/** Puts a brief after the messages, or before the start of a reply that the caller has written. */
function withBrief(params: Params, text: string): Params {
  const at = params.prompt.findLastIndex(({ role }) => role !== "assistant") + 1;
  const prompt = params.prompt.toSpliced(at, 0, { role: "user", content: [{ type: "text", text }] });
  // Anthropic's automatic caching marks the last block. No later request has that brief, so none would find the entry.
  const { cacheControl, ...anthropic } = params.providerOptions?.anthropic ?? {};
  if (!cacheControl || at === 0) return { ...params, prompt };
  const { providerOptions: own } = prompt[at - 1];
  prompt[at - 1] = { ...prompt[at - 1], providerOptions: { ...own, anthropic: { cacheControl, ...own?.anthropic } } };
  return { ...params, prompt, providerOptions: { ...params.providerOptions, anthropic } };
}

function middlewareFor(exchange: Exchange, taken: ReadonlySet<string>): LanguageModelMiddleware {
  return {
    specificationVersion: "v3",
    async transformParams({ params }) {
      const unguarded = params.tools?.find(({ name }) => exchange.isEffect(name) && !taken.has(name));
      if (unguarded) {
        const advice = "Give `tools` to reliance alone, and not again after its settings.";
        refuse("invalid", `The effect ${quote(unguarded.name)} would run unguarded. ${advice}`);
      }
      await exchange.hear(modelInputOf(params.prompt));
      const brief = await exchange.brief();
      return brief ? withBrief(params, brief) : params;
    },
    async wrapGenerate({ doGenerate }) {
      const result = await doGenerate();
      await recordReply(exchange, result.content);
      return result;
    },
    async wrapStream({ doStream }) {
      const result = await doStream();
      const parts: object[] = [];
      const stream = result.stream.pipeThrough(
        new TransformStream({
          async transform(part, controller) {
            parts.push(part);
            // The user has had all the text by now, and waits for no judge.
            if (part.type === "finish") await recordReply(exchange, parts);
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/**
 * Gives each model call a fresh brief, runs the tools in `effects` at most once, and records the results of the others.
 * Make one for each request.
 */
export function reliance<Tools extends ToolSet>(ledger: Ledger, options: SettingsOptions<Tools>): Settings<Tools> {
  const { tools = {} as Tools, stopWhen, ...rest } = { ...optionsOf("reliance", options) };
  const exchange = new Exchange(ledger, rest, { calls: CALLS });
  exchange.checkEffects(Object.keys(tools).filter((name) => tools[name].execute));
  // The SDK reads the schema of each tool that it offers. If it has not read ours, it was given another in its place.
  const taken = new Set<string>();
  const own = Object.entries(tools).map(([name, tool]) => {
    const get = () => taken.add(name) && tool.inputSchema;
    const made = guarded(exchange, name, tool);
    return [name, exchange.isEffect(name) ? Object.defineProperty(made, "inputSchema", { get }) : made];
  });
  const added = exchange.tools.map((tool) => [
    tool.name,
    {
      description: tool.description,
      inputSchema: jsonSchema(tool.parameters),
      execute: (input: unknown) => exchange.use(tool, input),
    },
  ]);
  const stop: StopCondition<Tools> = async (state) => {
    const isOver = (await Promise.all([stopWhen ?? []].flat().map((condition) => condition(state)))).some(Boolean);
    if (isOver) await exchange.end();
    return isOver;
  };
  return {
    tools: Object.fromEntries([...own, ...added]) as Tools,
    // Messages returned from here would be kept or overwritten. The model's prompt is for one call alone.
    async prepareStep({ model }) {
      exchange.judgeBy(judgeWith(model));
      return { model: wrapLanguageModel({ model: model as SdkModel, middleware: middlewareFor(exchange, taken) }) };
    },
    ...(stopWhen && { stopWhen: stop }),
  };
}

/** A judge for an adapter, `ingest` or `triage`. */
export function judgeWith(model: LanguageModel): Judge {
  return async ({ prompt, schema, signal }) => {
    const output = Output.object({ schema: jsonSchema(schema) });
    return (await generateText({ model, prompt, output, abortSignal: signal })).output;
  };
}
