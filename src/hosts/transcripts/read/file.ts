import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode, messageOf, RelianceError } from "../../../model/errors.js";
import { optionsOf } from "../../../model/parse.js";
import { quote } from "../../../model/wording.js";
import { fieldsOf, stringOf, tryJson } from "../../../session/loose.js";
import type { Transcript } from "../../../session/transcript.js";
import { type DelegatedRun, withRuns } from "./delegated.js";
import { asRecorded, canReread } from "./earlier/recorded.js";
import { parseTranscript, type ReadOptions, transcriptIn } from "./parse.js";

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

/** Claude Code keeps the runs that `NAME.jsonl` delegated under `NAME/subagents/`, and a workflow's in folders there. */
async function delegatedRuns(path: string, name: string, main: Transcript): Promise<DelegatedRun[]> {
  const folderOf = (file: string): string => join(file.replace(/\.jsonl$/, ""), "subagents");
  const files = await readdir(folderOf(path), { recursive: true }).catch(() => []);
  const runs: DelegatedRun[] = [];
  for (const file of files.filter((each) => /(?:^|[/\\]agent-)[^/\\]*\.jsonl$/.test(each)).sort()) {
    const at = join(folderOf(path), file);
    const text = await textAt(at);
    const note = await readFile(at.replace(/\.jsonl$/, ".meta.json"), "utf8").catch(() => "{}");
    const callId = stringOf(fieldsOf(tryJson(note)).toolUseId) || undefined;
    try {
      runs.push({ transcript: transcriptIn(text, "claude-code", join(folderOf(name), file), main), callId });
    } catch (error) {
      // A run that has only just begun has no whole line yet.
      if (!hasCode(error, "invalid")) throw error;
      runs.push({ transcript: { format: "claude-code", steps: [], skipped: { unreadable: 1, unknown: 0 } } });
    }
  }
  return runs;
}

/** Reads a transcript file, with the runs that it delegated. Nothing that it mentions is opened, run or fetched. */
export async function readTranscript(path: string, options: ReadOptions = {}): Promise<Transcript> {
  const name = optionsOf("readTranscript", options).name ?? path;
  const main = parseTranscript(await textAt(path), { ...options, name });
  if (main.format !== "claude-code") return main;
  const runs = await delegatedRuns(path, name, main);
  return canReread(withRuns(main, runs), (isRecorded) =>
    withRuns(
      asRecorded(main, isRecorded),
      runs.map((run) => ({ ...run, transcript: asRecorded(run.transcript, isRecorded) })),
    ),
  );
}
