import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Option } from "commander";
import { messageOf, RelianceError } from "../../core/model/errors.js";
import { didYouMean, literal, quote } from "../../core/model/wording.js";
import { progress } from "../../core/platform/terminal.js";
import type { ModelOptions } from "../../eval/index.js";
import { LEAST_TOKENS, MOST_TASKS } from "../../eval/limits.js";
import { writeLines } from "../output.js";
import { wholeNumber, wholeNumberIn } from "../values.js";
import type { Verb, VerbInput } from "../verb.js";

function endpointOf({ model: name, endpoint, spendCap, out }: VerbInput, verb: Verb): ModelOptions | undefined {
  if (name === undefined && endpoint === undefined && spendCap === undefined) return undefined;
  if (name === undefined || endpoint === undefined || spendCap === undefined)
    verb.error("error: --model, --endpoint and --spend-cap go together");
  return { name, endpoint, spendCap, apiKey: process.env.RELIANCE_API_KEY, replies: join(out, "replies.db") };
}

function chosen<T>(all: Readonly<Record<string, T>>, names: readonly string[], verb: Verb): Record<string, T> {
  const known = Object.keys(all);
  const wrong = names.find((name) => !known.includes(name));
  if (wrong !== undefined)
    verb.error(
      `error: there is no architecture ${quote(wrong)}.${didYouMean(wrong, known) || ` Choose from ${known.join(", ")}.`}`,
    );
  return Object.fromEntries(names.map((name) => [name, all[name]]));
}

function save(folder: string, files: ReadonlyMap<string, string>): void {
  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, content] of files) writeFileSync(join(folder, name), content);
  } catch (error) {
    throw new RelianceError("storage", `The plots cannot be written to ${literal(folder)}: ${messageOf(error)}`);
  }
}

async function runStories(file: string, flags: VerbInput, verb: Verb): Promise<void> {
  const [{ modelOf }, { readStories }, { compare, contestants }, { storyTablesOf }] = await Promise.all([
    import("../../eval/evaluate.js"),
    import("../../eval/stories/story.js"),
    import("../../eval/stories/compare.js"),
    import("../../eval/report/tables.js"),
  ]);
  const entrants = flags.architecture && chosen(contestants, flags.architecture, verb);
  const stories = await readStories(file);
  const model = await modelOf({ model: endpointOf(flags, verb), answers: flags.answers });
  if (!model) verb.error("error: --stories needs a model to read them. Give --answers or --model");
  progress("Running the trials…");
  const report = await compare(stories, model, { entrants, maxTokens: flags.maxTokens }).finally(progress);
  verb.print(report, () => storyTablesOf(report).split("\n"));
}

async function runTasks(flags: VerbInput, verb: Verb): Promise<void> {
  const { tasks, seed, maxTokens, out, answers } = flags;
  const { json } = verb.globals;
  const model = endpointOf(flags, verb);
  const sweeps = flags.sweeps ?? !(json || model || answers);
  const [{ architectures: all, evaluate }, { tablesOf }, { plotsOf }] = await Promise.all([
    import("../../eval/index.js"),
    import("../../eval/report/tables.js"),
    import("../../eval/report/plots.js"),
  ]);
  const architectures = flags.architecture && chosen(all, flags.architecture, verb);
  progress("Running the trials…");
  const report = await evaluate({ architectures, tasks, seed, maxTokens, sweeps, model, answers }).finally(progress);
  verb.print(report, () => tablesOf(report).split("\n"));
  if (json || !sweeps) return;
  const plots = plotsOf(report);
  save(out, plots);
  writeLines([`\nPlots in ${literal(out)}: ${[...plots.keys()].join(", ")}`]);
}

const EXAMPLES = [
  "eval --stories stories.jsonl --answers answers.jsonl",
  "eval --tasks 50 --seed 7 --json",
  "eval --tasks 3 --model NAME --endpoint URL --spend-cap 2000000",
];

export function addEval(program: Verb): void {
  program
    .verb("eval", "compare keeping reliance with other kinds of memory, on stories or on seeded tasks", ...EXAMPLES)
    .addOption(
      new Option("--stories <file>", "compare on these labelled conversations, in place of seeded tasks").conflicts([
        "tasks",
        "seed",
        "sweeps",
      ]),
    )
    .option("--answers <file>", "have any model answer from files: questions that this one lacks go to FILE.asked")
    .option("--tasks <count>", "how many tasks of each size (default: 10)", wholeNumberIn(1, MOST_TASKS))
    .option("--seed <number>", "the same seed gives the same figures (default: 1)", wholeNumber)
    .option(
      "--max-tokens <count>",
      "the context budget of every architecture (default: 2000, or 7500 with --stories)",
      wholeNumberIn(LEAST_TOKENS),
    )
    .option("--architecture <names...>", "score only these")
    .option("--sweeps", "vary boundaries, handoffs, budget and edge errors (default, except with --json or a model)")
    .option("--no-sweeps", "vary nothing, and draw no plots")
    .option("--out <folder>", "where the plots and a model's replies go", "reliance-eval")
    .option("--model <name>", "have this model be the agent; its key, if any, is in RELIANCE_API_KEY")
    .option("--endpoint <url>", "the base URL of the model's OpenAI-compatible API")
    .option(
      "--spend-cap <tokens>",
      "stop once the model has used this many, over all runs with this --out",
      wholeNumberIn(1),
    )
    .runs((flags, verb) =>
      flags.stories === undefined ? runTasks(flags, verb) : runStories(flags.stories, flags, verb),
    );
}
