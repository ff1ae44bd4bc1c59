import { PassThrough } from "node:stream";
import {
  generateText,
  jsonSchema,
  type LanguageModel,
  type LanguageModelMiddleware,
  Output,
  type Tool,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import type { Judge } from "../../agent/judge/judge.js";
import { fieldsOf, listOf, stringOf } from "../../agent/loose.js";
import { optionsOf } from "../../core/model/parse.js";
import type { Ledger } from "../../index.js";
import type { AdapterOptions } from "./shared/options.js";
import type { Incoming, Reply } from "./shared/request.js";
import { Run } from "./shared/run.js";

export type { Judge } from "../../agent/judge/judge.js";
export { attempt, type Delegation, delegate } from "./shared/current.js";
export type { AdapterOptions, EffectOptions } from "./shared/options.js";

type Model = Parameters<typeof wrapLanguageModel>[0]["model"];

/** Settings to spread into `generateText`, `streamText` or a `ToolLoopAgent`. */
export interface Settings<Tools extends ToolSet> {
  readonly tools: Tools;
  readonly prepareStep: (step: { model: LanguageModel }) => Promise<{ model: LanguageModel }>;
}

/** A tool may stream its progress. Its last value is its result. */
async function resultOf(output: unknown, onProgress?: (value: unknown) => void): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(output))) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>) onProgress?.(last);
  return last;
}

/** A caller's messages and a model's prompt have the same parts, as far as these go. */
function incoming(messages: readonly { role: string; content: unknown }[] = []): Incoming[] {
  return messages.flatMap(({ role, content }): Incoming[] => {
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : listOf(content).map(fieldsOf);
    const text = parts.flatMap((part) => (part.type === "text" ? stringOf(part.text) : [])).join("\n\n");
    if (role !== "tool") return text && role !== "system" ? [{ role: role === "user" ? "user" : "agent", text }] : [];
    return parts.map(fieldsOf).flatMap(({ type, toolName, toolCallId, output }) => {
      const isError = /^(?:error|execution-denied)/.test(stringOf(fieldsOf(output).type));
      return type === "tool-result" ? { role, name: stringOf(toolName), callId: stringOf(toolCallId), isError } : [];
    });
  });
}

function guarded(run: Run, name: string, tool: Tool): Tool {
  const execute = tool.execute?.bind(tool);
  if (!execute) return tool;
  const call = (input: unknown, options: Parameters<typeof execute>[1], onProgress?: (value: unknown) => void) =>
    run.call(
      { name, input, callId: options?.toolCallId, reply: options?.messages?.length || undefined },
      (given) => resultOf(execute(given, options), onProgress),
      () => incoming(options?.messages),
    );
  const watched: Tool = {
    ...tool,
    async onInputAvailable(options) {
      await run.ask({ name, input: options.input, callId: options.toolCallId });
      await tool.onInputAvailable?.(options);
    },
  };
  if (Object(tool.execute)[Symbol.toStringTag] !== "AsyncGeneratorFunction") return { ...watched, execute: call };
  return {
    ...watched,
    async *execute(input, options) {
      const progress = new PassThrough({ objectMode: true });
      const result = call(input, options, (value) => progress.write({ value }));
      const end = () => progress.end();
      result.then(end, end);
      for await (const { value } of progress) yield value;
      yield await result;
    },
  };
}

/** What a model's output says, whole or as streamed. */
function replyIn(parts: readonly object[]): Reply {
  const texts = new Map<unknown, string>();
  for (const [at, { type, id, text, delta }] of parts.map(fieldsOf).entries()) {
    if (type === "text") texts.set(at, stringOf(text));
    if (type === "text-delta") texts.set(id, (texts.get(id) ?? "") + stringOf(delta));
  }
  const hasCalls = parts.map(fieldsOf).some(({ type, providerExecuted }) => type === "tool-call" && !providerExecuted);
  return { texts: [...texts.values()], hasCalls };
}

function middlewareFor(run: Run): LanguageModelMiddleware {
  return {
    specificationVersion: "v3",
    async transformParams({ params }) {
      await run.meet(incoming(params.prompt));
      const content = await run.brief();
      const after = params.prompt.findIndex(({ role }) => role !== "system");
      const at = after < 0 ? params.prompt.length : after;
      return content ? { ...params, prompt: params.prompt.toSpliced(at, 0, { role: "system", content }) } : params;
    },
    async wrapGenerate({ doGenerate }) {
      const result = await doGenerate();
      await run.replied(replyIn(result.content));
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
            if (part.type === "finish") await run.replied(replyIn(parts));
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/**
 * Gives each model call a fresh brief, runs the tools in `effects` at most once for their position, and records the
 * results of the others. Make one for each request.
 */
export function reliance<Tools extends ToolSet>(
  ledger: Ledger,
  options: AdapterOptions & { readonly tools?: Tools },
): Settings<Tools> {
  const { tools = {} as Tools, ...rest } = { ...optionsOf("reliance", options) };
  const run = new Run(ledger, rest);
  run.bridge.checkEffects(Object.keys(tools).filter((name) => tools[name].execute));
  const own = Object.entries(tools).map(([name, tool]) => [name, guarded(run, name, tool)]);
  const added = run.bridge.tools.map((tool) => [
    tool.name,
    { description: tool.description, inputSchema: tool.schema, execute: (input: unknown) => run.use(tool, input) },
  ]);
  return {
    tools: Object.fromEntries([...own, ...added]) as Tools,
    // A `system` returned from here would replace the caller's own, which this step cannot see. The model's prompt has it.
    async prepareStep({ model }) {
      run.judgeBy(judgeWith(model));
      return { model: wrapLanguageModel({ model: model as Model, middleware: middlewareFor(run) }) };
    },
  };
}

/** A judge for an adapter, `ingest` or `triage`. */
export function judgeWith(model: LanguageModel): Judge {
  return async ({ prompt, schema, signal }) => {
    const output = Output.object({ schema: jsonSchema(schema) });
    return (await generateText({ model, prompt, output, abortSignal: signal })).output;
  };
}
