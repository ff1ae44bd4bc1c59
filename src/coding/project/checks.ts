// A test, build or lint run rests on the tree as it was. One that did not pass holds up `complete`, as a failed step does.
import * as z from "zod";
import type { Ending } from "../../agent/steps.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { firstFew, quote } from "../../core/model/wording.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import { type CheckKind, checkKindOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import { scopeOf, sharedName } from "../folder.js";
import { LAST_RUN, WRITTEN } from "../names.js";
import type { CodingSession } from "../session.js";
import { digestOf, isDocument, isScratch, isTouchedSince, movedByGit, TICK_MS, workListedByGit } from "./tree.js";
import { digestIn, fileWritten } from "./written.js";

/** `seq` and `timeMs` say up to when the run has seen the files. */
const checkRun = () =>
  z.object({ command: z.string(), seq: z.number(), timeMs: z.number(), hasFailed: z.boolean(), isTold: z.boolean() });
type CheckRun = z.output<ReturnType<typeof checkRun>>;

/** By session and then by kind, the last run. */
const CHECKS = new BookmarkFamily("checks:", () => z.record(z.string(), checkRun()));

export const lastRuns = ({ ledger, name }: CodingSession): Record<string, CheckRun> => CHECKS.get(ledger, name) ?? {};

async function storeRun(session: CodingSession, kind: CheckKind, run: CheckRun): Promise<void> {
  await session.ledger.apply([CHECKS.set({ ...lastRuns(session), [kind]: run }, session.name)]);
}

/** `pytest test_a.py` may run only a part of `pytest`, and so says nothing of the rest. */
const mayBePartOf = (whole: string, command: string): boolean => command.startsWith(`${whole} `);

/** Makes `problem` the failure of a checkout's last run of a kind. With none, it clears that failure. */
async function noteTrouble({ ledger, folder }: CodingSession, kind: CheckKind, command: string, problem?: string) {
  const trouble = problem && `${problem}: ${command}`;
  const prefix = `${LAST_RUN}${sharedName(folder, kind)}:`;
  const earlier = ledger.items({ prefix, scope: scopeOf(folder), status: "valid" });
  const isKnown = earlier.some(({ text }) => text === trouble);
  // The new failure is on record before the old one goes, in case the hook is killed in between.
  if (trouble && !isKnown) {
    const id = prefix + ledger.seq;
    await ledger.record({ id, kind: "observation", text: trouble, data: command, scope: scopeOf(folder) });
    await ledger.noteOutcome(id, trouble);
  }
  for (const { id, text, data } of earlier) {
    if (text === trouble || mayBePartOf(String(data), command)) continue;
    await ledger.noteOutcome(id);
    await ledger.retract(id, { reason: "It was run again." });
  }
}

/** Notes the checks among these commands. They saw the files that are on record now. `ending` is that of their line. */
export async function noteChecks(session: CodingSession, commands: ShellCommand[], ending: Ending): Promise<void> {
  for (const [kind, { words, wrappers, meaning }] of new Map(commands.map((each) => [checkKindOf(each), each]))) {
    if (!kind) continue;
    const spelt = (wrappers?.findLast(([program]) => !/sh$/.test(program)) ?? words).join(" ");
    const command = excerpt(maskCredentials(spelt), 120);
    const hasFailed = ending.outcome === "failed" && meaning?.failure === true;
    const hasPassed = ending.outcome === "done" && meaning?.success === true && !ending.lacksStatus;
    await storeRun(session, kind, { command, seq: session.ledger.seq, timeMs: Date.now(), hasFailed, isTold: false });
    // The status of `npm test | tail` is that of `tail`. Such a run clears no failure, and of tests it is not enough.
    if (hasPassed) await noteTrouble(session, kind, command);
    else if (hasFailed) await noteTrouble(session, kind, command, "It ended with an error");
    else if (kind === "test") await noteTrouble(session, kind, command, "Its exit status was hidden");
  }
}

/** Whether a file is otherwise than a run saw it, whoever changed it. */
function isChangedAfter({ seq, timeMs }: CheckRun, { ledger, folder, written, seen }: CodingSession, name: string) {
  const isWrittenSince = (written.get(name)?.provenance.seq ?? 0) > seq;
  // The allowance for a file system's clock would count what the run itself wrote last.
  if (!isWrittenSince && !isTouchedSince(folder, name, timeMs + TICK_MS)) return false;
  const [then] = [written.get(name), seen.get(name)]
    .flatMap((item) => (item ? ledger.versions(item.id) : []))
    .filter(({ provenance }) => provenance.seq <= seq)
    .sort((a, b) => b.provenance.seq - a.provenance.seq);
  if (then) return digestIn(then) !== digestOf(folder, name);
  // A file that the session made and removed again is no change.
  return digestOf(folder, name) !== null || (written.get(name)?.version ?? 1) === 1;
}

/** By kind, a sentence on each run that is older than a change to anything but documents, or that failed. */
export async function checksInQuestion(session: CodingSession): Promise<Map<string, string>> {
  const { ledger, folder, seen } = session;
  const [runs, notes] = [Object.entries(lastRuns(session)), new Map<string, string>()];
  if (runs.length === 0) return notes;
  const sinceMs = Math.min(...runs.map(([, { timeMs }]) => timeMs));
  const listed = await Promise.all([workListedByGit(folder, sinceMs), movedByGit(folder, sinceMs)]);
  const own = ledger.items({ session: session.name, prefix: WRITTEN }).filter(({ rewound }) => !rewound);
  const names = [...new Set([...own.map(fileWritten), ...listed.flat(), ...seen.names])];
  for (const [kind, run] of runs) {
    const changed = names.filter((name) => !isDocument(name) && !isScratch(name) && isChangedAfter(run, session, name));
    const subject = `The last ${kind} run (${quote(run.command)})`;
    if (changed.length > 0) notes.set(kind, `${subject} is older than the changes to ${firstFew(changed, 8)}.`);
    else if (run.hasFailed) notes.set(kind, `${subject} failed.`);
  }
  return notes;
}

/** For a model that is about to stop, once for each test run that is stale or failed. */
export async function testsNote(session: CodingSession): Promise<string> {
  const { test } = lastRuns(session);
  const notes = test && !test.isTold ? await checksInQuestion(session) : undefined;
  if (!notes?.has("test")) return "";
  await storeRun(session, "test", { ...test, isTold: true });
  const advice = "Run again before you say that anything passes, or tell the user that you did not.";
  return [...notes.values(), advice].join("\n");
}
