// Where each host keeps the runs that a session delegated.
import { open, readdir, readFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { fieldsOf, type Loose, listOf, stringOf, tryJson } from "../../../agent/loose.js";
import type { Call, Step } from "../../../agent/steps.js";
import { appendTo } from "../../../core/model/collections.js";
import type { Format, Transcript } from "../transcript.js";
import { type LogFile, readEach } from "./entries.js";

/** A transcript with the file that it came from. */
export interface RunFile extends Pick<LogFile, "name" | "entries"> {
  readonly path: string;
  readonly transcript: Transcript;
  /** For a delegated run: the call that started it, where the host noted that. */
  readonly callId?: string;
}

type ReadRun = (path: string, name?: string) => Promise<RunFile>;

const DAY_FOLDER = /[/\\]\d{4}[/\\]\d\d[/\\]\d\d$/;

async function filesIn(folder: string, pattern: RegExp, recursive = false): Promise<string[]> {
  const files = await readdir(folder, { recursive }).catch(() => []);
  return files.flatMap((file) => (pattern.test(file) ? join(folder, file) : [])).sort();
}

/** The runs that `NAME.jsonl` delegated are under `NAME/subagents/`, and a workflow's in folders there. */
async function claudeCodeRuns(main: RunFile, readRun: ReadRun): Promise<RunFile[]> {
  const folderOf = (file: string): string => join(file.replace(/\.jsonl$/, ""), "subagents");
  const folder = folderOf(main.path);
  const runs: RunFile[] = [];
  for (const path of await filesIn(folder, /(?:^|[/\\]agent-)[^/\\]*\.jsonl$/, true)) {
    const run = await readRun(path, join(folderOf(main.name), relative(folder, path)));
    const note = await readFile(path.replace(/\.jsonl$/, ".meta.json"), "utf8").catch(() => "{}");
    runs.push({ ...run, callId: stringOf(fieldsOf(tryJson(note)).toolUseId) || undefined });
  }
  return runs;
}

/** A session's runs are in a folder named by its id, and the call that started one has that run's id as `agentId`. */
async function geminiRuns(main: RunFile, readRun: ReadRun): Promise<RunFile[]> {
  const files = new Map([[main.path, main]]);
  for (const { transcript } of files.values()) {
    if (!transcript.session) continue;
    const folder = join(dirname(main.path), transcript.session.replace(/[^\w-]/g, "_"));
    for (const path of await filesIn(folder, /\.jsonl?$/)) if (!files.has(path)) files.set(path, await readRun(path));
  }
  if (files.size === 1) return [];
  const calls = [...files.values()].flatMap(({ entries }) =>
    readEach(entries, (line) => listOf(line.toolCalls).map(fieldsOf)),
  );
  const callIds = new Map<unknown, string>(
    calls.flatMap(({ agentId, id }) => (agentId ? [[agentId, stringOf(id)]] : [])),
  );
  return [...files.values()].slice(1).map((run) => ({ ...run, callId: callIds.get(run.transcript.session) }));
}

async function firstLineOf(path: string): Promise<Loose> {
  const file = await open(path);
  try {
    for await (const line of file.readLines()) if (line.trim()) return fieldsOf(tryJson(line.trim()));
    return {};
  } finally {
    await file.close();
  }
}

const isSpawn = (step: Step): step is Call => step.type === "call" && step.name.endsWith("spawn_agent");

/** By the id or the path that `spawn_agent` returned, the call that it returned it to. */
function spawnsIn({ steps }: Transcript): Map<unknown, string> {
  const spawns = new Set(steps.filter(isSpawn).map(({ callId }) => callId));
  const answers = steps.flatMap((step) => (step.type === "result" && spawns.has(step.callId) ? step : []));
  return new Map(
    answers.flatMap(({ text, callId }) => Object.values(fieldsOf(tryJson(text))).map((value) => [value, callId])),
  );
}

/** A run is a rollout like any other, in the folder of the day when it began. Its first line names its parent. */
async function codexRuns(main: RunFile, readRun: ReadRun): Promise<RunFile[]> {
  if (!main.transcript.steps.some(isSpawn)) return [];
  const day = resolve(dirname(main.path));
  const isByDay = DAY_FOLDER.test(day);
  const children = new Map<unknown, { path: string; agentPath: unknown }[]>();
  for (const path of await filesIn(day.replace(DAY_FOLDER, ""), /\.jsonl$/, isByDay)) {
    if (path < day) continue;
    const { payload } = await firstLineOf(path).catch((): Loose => ({}));
    const spawn = fieldsOf(fieldsOf(fieldsOf(fieldsOf(payload).source).subagent).thread_spawn);
    if (spawn.parent_thread_id) appendTo(children, spawn.parent_thread_id, { path, agentPath: spawn.agent_path });
  }
  const runs = [main];
  for (const { transcript: parent } of runs) {
    const [own = [], spawns] = [children.get(parent.session), spawnsIn(parent)];
    children.delete(parent.session);
    for (const { path, agentPath } of own) {
      const run = await readRun(path);
      runs.push({ ...run, callId: spawns.get(run.transcript.session) ?? spawns.get(stringOf(agentPath)) });
    }
  }
  return runs.slice(1);
}

export const RUN_FINDERS: Partial<Record<Format, typeof codexRuns>> = {
  "claude-code": claudeCodeRuns,
  codex: codexRuns,
  "gemini-cli": geminiRuns,
};
