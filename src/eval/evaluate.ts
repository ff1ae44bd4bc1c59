import * as z from "zod";
import { RelianceError } from "../core/model/errors.js";
import { parse } from "../core/model/parse.js";
import type { Model } from "./agents/agent.js";
import { answerFile } from "./agents/answer-file.js";
import { endpointModel, type ModelOptions, modelOptions } from "./agents/endpoint.js";
import { modelAgent } from "./agents/model.js";
import { scriptedAgent } from "./agents/scripted.js";
import { experimentUnder } from "./experiment.js";
import { LEAST_TOKENS, MOST_TASKS } from "./limits.js";
import type { Scores } from "./measures.js";
import { architectures } from "./memories/all.js";
import type { Architecture } from "./memories/memory.js";
import { runSweeps, type Sweeps } from "./sweeps.js";
import { type BoundaryEvent, EVENTS } from "./tasks/episode.js";

const MODEL_CONCURRENCY = 4;
const SCRIPTED_NOTE =
  "The agent is scripted, so these figures show what each architecture makes available, not how a model behaves. " +
  "With true edges, reliance scores 1 by construction.";

/** What to run. */
export interface EvaluateOptions {
  /** By the name to report. The default is all the built-in ones. */
  readonly architectures?: Readonly<Record<string, Architecture>>;
  /** How many tasks of each size, up to 1,000. The default is 10. */
  readonly tasks?: number;
  /** The default is 1. */
  readonly seed?: number;
  /** The context budget. The default is 2,000. */
  readonly maxTokens?: number;
  /** Also vary the boundaries, the handoffs, the budget and the edge errors. The default is `false`. */
  readonly sweeps?: boolean;
  /** Puts a language model in the place of the scripted agent. */
  readonly model?: ModelOptions;
  /** The same, for a model that answers from files. Until this file has every answer, the call throws `incomplete`. */
  readonly answers?: string;
}

/** One architecture under one event, or under `all` of them. */
export interface Cell extends Scores {
  readonly architecture: string;
  readonly event: BoundaryEvent | "all";
}

/** The same options give the same report, unless a model answers differently. */
export interface Report {
  readonly tasks: number;
  readonly seed: number;
  readonly maxTokens: number;
  /** How to read the figures. Keep it beside them. */
  readonly note: string;
  /** Large tasks, for each architecture and event. */
  readonly cells: readonly Cell[];
  /** Large tasks, over all events. */
  readonly overall: readonly Cell[];
  /** The ten-decision task, over all events. */
  readonly small: readonly Cell[];
  readonly sweeps: Sweeps | null;
}

const evaluateOptions = z.strictObject({
  architectures: z
    .record(
      z.string(),
      z.custom<Architecture>((value) => typeof value === "function", "expected a function that returns a memory"),
    )
    .refine((named) => Object.keys(named).length > 0, "expected at least one")
    .default(architectures),
  tasks: z.int().min(1).max(MOST_TASKS).default(10),
  seed: z.int().default(1),
  maxTokens: z.int().min(LEAST_TOKENS).default(2000),
  sweeps: z.boolean().default(false),
  model: modelOptions.optional(),
  answers: z.string().min(1).optional(),
});

export function modelOf({ model, answers }: Pick<EvaluateOptions, "model" | "answers">): Promise<Model> | undefined {
  if (model && answers) throw new RelianceError("invalid", "Give either a model or a file of answers, and not both.");
  return answers ? answerFile(answers) : model && endpointModel(parse(modelOptions, model, "the model"));
}

/** Has each architecture live the same seeded stories, and scores what one agent can then do with it. */
export async function evaluate(options: EvaluateOptions = {}): Promise<Report> {
  const checked = parse(evaluateOptions, options, "evaluate");
  const { tasks, seed, maxTokens, sweeps } = checked;
  const model = await modelOf(checked);
  try {
    const agent = model ? modelAgent(model.complete) : scriptedAgent;
    const score = experimentUnder(checked, agent, model ? MODEL_CONCURRENCY : 1);
    const entrants = Object.entries(checked.architectures);
    const [cells, overall, small]: Cell[][] = [[], [], []];
    for (const [architecture, memory] of entrants) {
      for (const event of EVENTS) cells.push({ architecture, event, ...(await score(memory, [event])) });
      overall.push({ architecture, event: "all", ...(await score(memory, EVENTS)) });
    }
    for (const [architecture, memory] of entrants) {
      small.push({ architecture, event: "all", ...(await score(memory, EVENTS, { size: "small" })) });
    }
    const note = model ? `The agent is the model ${model.name}.` : SCRIPTED_NOTE;
    const swept = sweeps ? await runSweeps(score, entrants, maxTokens) : null;
    return { tasks, seed, maxTokens, note, cells, overall, small, sweeps: swept };
  } finally {
    await model?.close();
  }
}
