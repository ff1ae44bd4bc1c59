// What a call did to the project's files, and what others have done to those that the session read.

import { basename, join, resolve } from "node:path";
import type { Ending } from "../../agent/steps.js";
import { isPlainFile, statsOf } from "../../core/platform/disk.js";
import { foldersOf } from "../calls/files.js";
import { listedCommands } from "../calls/irreversible.js";
import { checkKindOf, natureOfWords } from "../calls/programs.js";
import { checksIn } from "../calls/runs.js";
import type { ShellCommand } from "../calls/shell.js";
import { programOf } from "../calls/wrappers.js";
import { bringsFiles, changedBy, isPull, mayWrite } from "../calls/writers.js";
import { type Folder, namesIn } from "../folder.js";
import { recordWriting } from "../project/carrying.js";
import { noteCheck } from "../project/checks.js";
import { fileSeen } from "../project/seen.js";
import { digestOf, filesChangedSince, isCode, isDocument } from "../project/tree.js";
import { digestOnRecord, fileWritten } from "../project/written.js";
import type { CodingCall } from "../session.js";
import { isBeingChanged, isOpaque, noteEnd } from "./open-calls.js";
import type { HookSession } from "./session.js";

const RECENT_PROMPTS = 5;
const LEAVES_FILES = ["git add", "git commit", "git tag", "git branch", "git fetch", "git push", "gh pr create"];

/** A check or a commit writes only in passing, as through a formatter. */
const isWriter = (command: ShellCommand): boolean =>
  mayWrite(command) && !checkKindOf(command) && !command.words.includes("commit");

/** Finds the files that someone else has changed since the session read them. Between turns, no call of its own is running. */
export async function lookForChanges(session: HookSession, call?: CodingCall): Promise<void> {
  const { seen, probed, folder } = session;
  const isBusy = call ? isBeingChanged(folder, session.promptTimeMs) : () => false;
  const touched = seen.touched.filter((item) => !isBusy(fileSeen(item)));
  await seen.look(touched, call && bringsFiles(call) && !isPull(call));
  await probed.check(touched.map(fileSeen));
}

/** The files that changed while a call ran. Where no hook saw it begin, all counts since the prompt. */
async function changedDuring(
  session: HookSession,
  call: CodingCall,
  sinceMs = session.promptTimeMs,
): Promise<string[]> {
  const { written, seen, folder } = session;
  const known = [
    ...[...call.touches, ...call.changes].filter((name) => statsOf(join(folder.root, name))),
    ...call.changes.flatMap((name) => written.beginning(name.split(/[*?[{]/)[0]).map(fileWritten)),
    ...seen.touched.map(fileSeen),
  ];
  const isNew = (name: string): boolean => digestOnRecord(session, name) !== digestOf(folder, name);
  // A person may well edit a spec while a build or a commit runs, and those seldom write a document.
  const onlyChecks = call.commands.length > 0 && !call.commands.some(isWriter);
  const isOwn = (name: string): boolean =>
    call.touches.includes(name) || (sinceMs > 0 && !(onlyChecks && isDocument(name)));
  return (await filesChangedSince(folder, sinceMs, known)).filter((name) => isOwn(name) && isNew(name));
}

/** Whether a command may leave the code otherwise than it found it. `place` is the folder that it runs in. */
function mayAlterCode(command: ShellCommand, place: string, folder: Folder): boolean {
  const { words, writes } = command;
  const named = changedBy(words);
  if (namesIn(folder, place, [...writes, ...named]).some(isCode)) return true;
  // The files do not show what git did, since `git stash` and `git stash pop` leave them as they were.
  if (/^(?:git|gh)$/.test(programOf(words[0])))
    return natureOfWords(words) === "effect" && listedCommands(LEAVES_FILES, { commands: [command] }).length === 0;
  return named.length === 0 && isWriter({ ...command, writes: [] });
}

/** The place in a line of the last command that may have changed the code. In `npm test && sed -i …`, the run has not seen that. */
function lastAlteration({ commands }: CodingCall, cwd: string, folder: Folder, changed: readonly string[]): number {
  const places = foldersOf(commands);
  const last = commands.findLastIndex((each, at) => mayAlterCode(each, resolve(cwd, places[at] ?? "."), folder));
  return last < 0 && changed.some(isCode) ? commands.findLastIndex(mayWrite) : last;
}

/** Records what a call read, wrote and checked. It gives the files that it changed, and the work that its reads reopened. */
export async function noteFiles(session: HookSession, call: CodingCall, ending?: Ending) {
  const { probed, seen, folder } = session;
  const { startMs, absent = [], cwd = call.cwd } = noteEnd(folder, call) ?? {};
  const changed = isOpaque(call) ? await changedDuring(session, call, startMs) : call.edits;
  const checks = ending ? checksIn(call.commands, cwd, folder) : [];
  const alteration = checks.length > 0 ? lastAlteration(call, cwd, folder, changed) : -1;
  if (ending) for (const check of checks) if (check.at < alteration) await noteCheck(session, check, ending, true);
  await probed.check(absent);
  const reopened = await probed.note(changed, [...call.edits, ...call.reads]);
  if (changed.length > 0) await recordWriting(session, call, changed);
  await seen.note(changed.filter((name) => call.edits.includes(name) || seen.get(name)));
  await lookForChanges(session, call);
  if (ending) for (const check of checks) if (check.at >= alteration) await noteCheck(session, check, ending, false);
  return { changed, reopened };
}

/** Notes that the model has read these files. One that the user has named may be what the work is done from. */
export function noteReads(session: HookSession, names: readonly string[]): Promise<void> {
  return session.seen.note(names, (name) =>
    session.prompts(RECENT_PROMPTS).some(({ text }) => text.includes(basename(name))),
  );
}

/** The files that a prompt names with `@`. The host attaches those itself, and no hook fires for that. */
export function attachedTo({ folder }: HookSession, prompt: string, cwd: string): string[] {
  const mentions = prompt.matchAll(/(?<!\S)@(?:"([^"\n]+)"|([^\s#]*[^\s#.,;:!?)]))/g);
  const paths = Array.from(mentions, ([, quoted, bare]) => resolve(cwd, quoted ?? bare));
  return namesIn(folder, cwd, paths.filter(isPlainFile));
}
