import { PassThrough } from "node:stream";
import { type LanguageModel, type Tool, type ToolSet, wrapLanguageModel } from "ai";
import type { Ledger } from "../../index.js";
import { optionsOf } from "../../model/parse.js";
import type { AdapterOptions } from "./shared/options.js";
import { Run } from "./shared/run.js";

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

function guarded(run: Run, name: string, tool: Tool): Tool {
  const execute = tool.execute?.bind(tool);
  if (!execute) return tool;
  const call = (input: unknown, options: Parameters<typeof execute>[1], onProgress?: (value: unknown) => void) =>
    run.call({ name, input }, (given) => resultOf(execute(given, options), onProgress));
  if (Object(tool.execute)[Symbol.toStringTag] !== "AsyncGeneratorFunction") return { ...tool, execute: call };
  return {
    ...tool,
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

/**
 * Gives each model call a fresh brief, runs the tools in `effects` at most once for their position, and records the
 * results of the others. Make one for each try at the work that `run` names.
 */
export function reliance<Tools extends ToolSet>(
  ledger: Ledger,
  options: AdapterOptions & { readonly tools?: Tools },
): Settings<Tools> {
  const { tools = {} as Tools, ...rest } = { ...optionsOf("reliance", options) };
  const run = new Run(ledger, rest);
  run.bridge.checkEffects(Object.keys(tools).filter((name) => tools[name].execute));
  return {
    tools: Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, guarded(run, name, tool)])) as Tools,
    // A `system` returned from here would replace the caller's own, which this step cannot see. The model's prompt has it.
    prepareStep: async ({ model }) => ({
      model: wrapLanguageModel({
        model: model as Model,
        middleware: {
          specificationVersion: "v3",
          async transformParams({ params }) {
            const content = await run.brief();
            const after = params.prompt.findIndex(({ role }) => role !== "system");
            const at = after < 0 ? params.prompt.length : after;
            return content
              ? { ...params, prompt: params.prompt.toSpliced(at, 0, { role: "system", content }) }
              : params;
          },
        },
      }),
    }),
  };
}
