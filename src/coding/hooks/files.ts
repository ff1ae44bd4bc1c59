// What a call did to the project's files, and what others have done to those that the session read.

import { basename, join, resolve } from "node:path";
import type { Ending } from "../../agent/steps.js";
import { isPlainFile, statsOf } from "../../core/platform/disk.js";
import { checkKindOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import { bringsFiles, isPull, mayWrite } from "../calls/writers.js";
import { namesIn } from "../folder.js";
import { recordWriting } from "../project/carrying.js";
import { noteChecks } from "../project/checks.js";
import { fileSeen } from "../project/seen.js";
import { digestOf, filesChangedSince, isDocument } from "../project/tree.js";
import { digestOnRecord, fileWritten } from "../project/written.js";
import type { CodingCall } from "../session.js";
import { isBeingChanged, isOpaque, noteEnd } from "./open-calls.js";
import type { HookSession } from "./session.js";

const RECENT_PROMPTS = 5;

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

/** The place in a line at which its changes were made. In `npm test && sed -i …`, the run has not seen them. */
function writerOf({ commands }: CodingCall, changed: readonly string[]): number {
  const [writers, names] = [commands.filter(isWriter), new Set(changed.map((name) => basename(name)))];
  const naming = writers.findLast(({ words, writes }) =>
    [...words, ...writes].some((word) => names.has(basename(word))),
  );
  return commands.indexOf(naming ?? writers[0]);
}

/** Records what a call read, wrote and checked. It gives the files that it changed, and the work that its reads reopened. */
export async function noteFiles(session: HookSession, call: CodingCall, ending?: Ending) {
  const { probed, seen, folder } = session;
  const { startMs, absent = [] } = noteEnd(folder, call) ?? {};
  const changed = isOpaque(call) ? await changedDuring(session, call, startMs) : call.edits;
  const lastWriter = writerOf(call, changed);
  if (ending) await noteChecks(session, call.commands.slice(0, Math.max(0, lastWriter)), ending);
  await probed.check(absent);
  const reopened = await probed.note(changed, [...call.edits, ...call.reads]);
  if (changed.length > 0) await recordWriting(session, call, changed);
  if (ending) await noteChecks(session, call.commands.slice(lastWriter + 1), ending);
  await seen.note(changed.filter((name) => call.edits.includes(name) || seen.get(name)));
  await lookForChanges(session, call);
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
