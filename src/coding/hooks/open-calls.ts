// A change to a file is the agent's if one of its calls was running. So a call that may make one is noted as it begins.

import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tryJson } from "../../agent/loose.js";
import { ifPossible } from "../../core/platform/disk.js";
import { isOurTool } from "../calls/tools.js";
import { bringsFiles, mayWrite } from "../calls/writers.js";
import { textOfFile } from "../project/tree.js";
import type { CodingCall } from "../session.js";
import { checksum, makeNotesFolder, type Project } from "./project.js";

/** A call that has begun, and has not reported. It is a file beside the ledger, so that noting it takes no commit. */
export interface BegunCall {
  readonly startMs: number;
  /** Where it began. After `cd app && npm test`, a host reports the folder in which the line ended. */
  readonly cwd?: string;
  /** The files that it is taken to be changing. Without them, it may change any. */
  readonly files?: readonly string[];
  /** Files that it names, that were not there, and whose probes were not run. Someone else may have removed one. */
  readonly absent?: readonly string[];
  /** It runs a program, which might change a rule file, as even a test can. */
  readonly runsProgram?: boolean;
  /** It has reported, but went on in the background. */
  readonly goesOn?: boolean;
}

/** No hook fires for a call that is refused, so after this long an open call holds back no news. */
const LONGEST_WAIT_MS = 120_000;
/** The longest that a host lets a command run. */
const LONGEST_RUN_MS = 600_000;

type NotedFolder = Pick<Project, "root" | "notes">;

export const keyOfCall = ({ callId, input }: CodingCall): string => checksum(callId ?? input);
const prefixOf = ({ root }: NotedFolder): string => `call-${checksum(root)}-`;
const pathOf = (project: Project, call: CodingCall): string => join(project.notes, prefixOf(project) + keyOfCall(call));
const callAt = (path: string) => tryJson(textOfFile(path) ?? "") as BegunCall | undefined;

/** Whether a call may write files that it does not name, as a script or an MCP server's tool may. */
export const isOpaque = (call: CodingCall): boolean =>
  call.isShell
    ? call.commands.some(mayWrite)
    : call.nature === "effect" && call.edits.length === 0 && call.name.startsWith("mcp__") && !isOurTool(call);

export const mayChangeFiles = (call: CodingCall): boolean => call.edits.length > 0 || isOpaque(call);

const runsProgram = (call: CodingCall): boolean => isOpaque(call) || (call.isShell && call.nature !== "lookup");

export function mayChangeRules(call: CodingCall, ruleFiles: readonly string[]): boolean {
  const isRuleFile = (name: string): boolean =>
    /\b(?:AGENTS|CLAUDE)\.|\.claude\/rules/.test(name) || ruleFiles.includes(name);
  const named = [...call.edits, ...call.changes, call.line ?? ""];
  return call.nature === "effect" && (named.some(isRuleFile) || bringsFiles(call));
}

/** A call that can change nothing needs no note. */
export function noteBeginning(project: Project, call: CodingCall, details: Omit<BegunCall, "startMs"> = {}): void {
  if (!mayChangeFiles(call) && !runsProgram(call)) return;
  const files = isOpaque(call) ? undefined : call.edits;
  const begun: BegunCall = { startMs: Date.now(), cwd: call.cwd, files, runsProgram: runsProgram(call), ...details };
  // Without the note, the call is taken to have begun at the prompt. That must not cost a hook its question.
  ifPossible(() => makeNotesFolder(project));
  ifPossible(() => writeFileSync(pathOf(project, call), JSON.stringify(begun)));
}

/** Takes back the note of a call's beginning. */
export function noteEnd(project: Project, call: CodingCall): BegunCall | undefined {
  const begun = callAt(pathOf(project, call));
  if (begun) ifPossible(() => rmSync(pathOf(project, call)));
  return begun;
}

function begunSince(folder: NotedFolder, sinceMs: number): BegunCall[] {
  const prefix = prefixOf(folder);
  return (ifPossible(() => readdirSync(folder.notes)) ?? [])
    .flatMap((name) => (name.startsWith(prefix) && callAt(join(folder.notes, name))) || [])
    .filter(({ startMs }) => startMs >= sinceMs);
}

/** Whether a call that began since a time may be changing a file, as a subagent's may beside this one. With `withOpaque`, a script counts as changing every file. */
export function isBeingChanged(folder: NotedFolder, sinceMs: number, withOpaque = true): (name: string) => boolean {
  const running = begunSince(folder, Math.max(sinceMs, Date.now() - LONGEST_WAIT_MS));
  return (name) => running.some(({ files }) => files?.includes(name) ?? withOpaque);
}

/** Whether a program that the agent began since a time may still be running. */
export function isProgramRunning(folder: NotedFolder, sinceMs: number): boolean {
  return begunSince(folder, sinceMs).some(
    ({ runsProgram, goesOn, startMs }) => runsProgram && (goesOn || startMs >= Date.now() - LONGEST_RUN_MS),
  );
}
