import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { appendTo } from "../../../model/collections.js";
import { hasCode, messageOf, RelianceError } from "../../../model/errors.js";
import { optionsOf } from "../../../model/parse.js";
import { quote } from "../../../model/wording.js";
import { fieldsOf } from "../../../session/loose.js";
import type { Step, Transcript } from "../../../session/transcript.js";
import { parseTranscript, type ReadOptions } from "./parse.js";
import { attributedTo } from "./speech.js";

/** A little under the longest string that Node can hold. */
const LARGEST_FILE_MB = 500;

async function textAt(path: string): Promise<string> {
  const unreadable = (cause: unknown): never => {
    throw new RelianceError("invalid", `Cannot read ${quote(path)}: ${messageOf(cause).split(",")[0]}.`, { cause });
  };
  const found = await stat(path).catch(unreadable);
  if (found.isDirectory()) unreadable("it is a folder. Name the transcripts in it");
  if (found.size > LARGEST_FILE_MB * 1e6) {
    throw new RelianceError("limit", `${quote(path)} is larger than ${LARGEST_FILE_MB} MB. Split it between lines.`);
  }
  return readFile(path, "utf8").catch(unreadable);
}

/** Claude Code keeps the runs that `NAME.jsonl` delegated in `NAME/subagents/`. */
async function delegatedRuns(path: string, name: string): Promise<Transcript[]> {
  const folderOf = (file: string): string => join(file.replace(/\.jsonl$/, ""), "subagents");
  const files = await readdir(folderOf(path)).catch(() => []);
  const runs: Transcript[] = [];
  for (const file of files.filter((each) => each.endsWith(".jsonl")).sort()) {
    const text = await textAt(join(folderOf(path), file));
    try {
      runs.push(parseTranscript(text, { format: "claude-code", name: join(folderOf(name), file) }));
    } catch (error) {
      // A run that has only just begun has no whole line yet.
      if (!hasCode(error, "invalid")) throw error;
      runs.push({ format: "claude-code", steps: [], skipped: { unreadable: 1, unknown: 0 } });
    }
  }
  return runs;
}

/** Puts each delegated run after the call that gave it its prompt, or else at the end. */
function withRuns(main: Transcript, runs: readonly Transcript[]): Transcript {
  const waiting = new Map<unknown, (readonly Step[])[]>();
  for (const { steps } of runs) {
    const prompt = steps.find((step) => step.type === "message" && step.speaker === "delegator");
    const text = prompt?.type === "message" ? prompt.text : "";
    // Whatever its lines say, nobody in such a file is the user.
    const own = steps.map((step) => attributedTo("delegator", { ...step, thread: step.thread ?? steps[0].source }));
    appendTo(waiting, text, own);
  }
  const steps = main.steps.flatMap((step) => {
    const prompt = step.type === "call" && fieldsOf(step.input).prompt;
    return [step, ...((typeof prompt === "string" && waiting.get(prompt.trim())?.shift()) || [])];
  });
  const total = (count: keyof Transcript["skipped"]): number =>
    runs.reduce((sum, run) => sum + run.skipped[count], main.skipped[count]);
  const skipped = { unreadable: total("unreadable"), unknown: total("unknown") };
  return { ...main, steps: steps.concat([...waiting.values()].flat(2)), skipped };
}

/** Reads a transcript file, with the runs that it delegated. Nothing that it mentions is opened, run or fetched. */
export async function readTranscript(path: string, options: ReadOptions = {}): Promise<Transcript> {
  const name = optionsOf("readTranscript", options).name ?? path;
  const main = parseTranscript(await textAt(path), { ...options, name });
  return main.format === "claude-code" ? withRuns(main, await delegatedRuns(path, name)) : main;
}
