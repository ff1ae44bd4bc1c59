// Where each host keeps the runs that a session delegated.
import { open, readdir, readFile, stat } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { appendTo } from "../../../model/collections.js";
import { hasCode, messageOf, RelianceError } from "../../../model/errors.js";
import { quote } from "../../../model/wording.js";
import { fieldsOf, type Loose, listOf, stringOf, tryJson } from "../../../session/loose.js";
import type { Call, Step, Transcript } from "../../../session/transcript.js";
import type { DelegatedRun } from "./delegated.js";
import { contentsOf } from "./entries.js";
import { transcriptIn } from "./parse.js";

/** A little under the longest string that Node can hold. */
const LARGEST_FILE_MB = 500;
const DAY_FOLDER = /[/\\]\d{4}[/\\]\d\d[/\\]\d\d$/;

interface RunFile {
  readonly path: string;
  readonly name: string;
  readonly text: string;
  readonly transcript: Transcript;
}

export async function textAt(path: string): Promise<string> {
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

async function filesIn(folder: string, pattern: RegExp, recursive = false): Promise<string[]> {
  const files = await readdir(folder, { recursive }).catch(() => []);
  return files.flatMap((file) => (pattern.test(file) ? join(folder, file) : [])).sort();
}

async function runAt(path: string, main: RunFile, name = nameBeside(path, main)): Promise<RunFile> {
  const [text, { format }] = [await textAt(path), main.transcript];
  try {
    const transcript = transcriptIn(text, format, name, format === "claude-code" ? main.transcript : undefined);
    return { path, name, text, transcript };
  } catch (error) {
    // A run that has only just begun has no whole line yet.
    if (!hasCode(error, "invalid")) throw error;
    return { path, name, text, transcript: { format, steps: [], skipped: { unreadable: 1, unknown: 0 } } };
  }
}

const nameBeside = (path: string, main: RunFile): string =>
  join(dirname(main.name), relative(dirname(main.path), path));

/** The runs that `NAME.jsonl` delegated are under `NAME/subagents/`, and a workflow's in folders there. */
async function claudeCodeRuns(main: RunFile): Promise<DelegatedRun[]> {
  const folderOf = (file: string): string => join(file.replace(/\.jsonl$/, ""), "subagents");
  const folder = folderOf(main.path);
  const runs: DelegatedRun[] = [];
  for (const path of await filesIn(folder, /(?:^|[/\\]agent-)[^/\\]*\.jsonl$/, true)) {
    const { transcript } = await runAt(path, main, join(folderOf(main.name), relative(folder, path)));
    const note = await readFile(path.replace(/\.jsonl$/, ".meta.json"), "utf8").catch(() => "{}");
    runs.push({ transcript, callId: stringOf(fieldsOf(tryJson(note)).toolUseId) || undefined });
  }
  return runs;
}

/** A session's runs are in a folder named by its id, and the call that started one has that run's id as `agentId`. */
async function geminiRuns(main: RunFile): Promise<DelegatedRun[]> {
  const files = new Map([[main.path, main]]);
  for (const { transcript } of files.values()) {
    if (!transcript.session) continue;
    const folder = join(dirname(main.path), transcript.session.replace(/[^\w-]/g, "_"));
    for (const path of await filesIn(folder, /\.jsonl?$/))
      if (!files.has(path)) files.set(path, await runAt(path, main));
  }
  if (files.size === 1) return [];
  const calls = [...files.values()]
    .flatMap(({ text, name }) => contentsOf(text, name).entries)
    .flatMap(({ fields }) => listOf(fields.toolCalls).map(fieldsOf));
  const callIds = new Map<unknown, string>(
    calls.flatMap(({ agentId, id }) => (agentId ? [[agentId, stringOf(id)]] : [])),
  );
  return [...files.values()]
    .slice(1)
    .map(({ transcript }) => ({ transcript, callId: callIds.get(transcript.session) }));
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
async function codexRuns(main: RunFile): Promise<DelegatedRun[]> {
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
  const runs: DelegatedRun[] = [{ transcript: main.transcript }];
  for (const { transcript: parent } of runs) {
    const [own = [], spawns] = [children.get(parent.session), spawnsIn(parent)];
    children.delete(parent.session);
    for (const { path, agentPath } of own) {
      const { transcript } = await runAt(path, main);
      runs.push({ transcript, callId: spawns.get(transcript.session) ?? spawns.get(stringOf(agentPath)) });
    }
  }
  return runs.slice(1);
}

export async function delegatedRuns(main: RunFile): Promise<DelegatedRun[]> {
  const { format } = main.transcript;
  if (format === "claude-code") return claudeCodeRuns(main);
  if (format === "gemini-cli") return geminiRuns(main);
  return format === "codex" ? codexRuns(main) : [];
}
