// A test, build or lint run rests on the tree as it was. One that did not pass holds up `complete`, as a failed step does,
// and so does a test run that passed on other files than there are now.
import * as z from "zod";
import type { Ending } from "../../agent/steps.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { isWithdrawn } from "../../core/model/item.js";
import { firstFew, quote } from "../../core/model/wording.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import { type Command, type Ledger, RelianceError } from "../../index.js";
import { type CheckKind, checkKindOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import { checkoutKey, type Folder, scopeOf, sharedName } from "../folder.js";
import { suggested } from "../invocation.js";
import { HostNames, LAST_RUN, WRITTEN } from "../names.js";
import type { CodingSession } from "../session.js";
import { SeenFiles } from "./seen.js";
import { digestOf, isDocument, isScratch, isTouchedSince, movedByGit, TICK_MS, workListedByGit } from "./tree.js";
import { digestOnRecord, type FileRecords, fileWritten, isWritten, WrittenFiles } from "./written.js";

/** `seq` and `timeMs` say up to when the run has seen the files. Its exit status may have been `hidden`. */
const checkRun = () =>
  z.object({
    command: z.string(),
    seq: z.number(),
    timeMs: z.number(),
    result: z.enum(["passed", "failed", "hidden"]),
    isTold: z.boolean(),
  });
type CheckRun = z.output<ReturnType<typeof checkRun>>;

/** By checkout and session, and then by kind, the last run. */
const CHECKS = new BookmarkFamily("checks:", () => z.record(z.string(), checkRun()));

export const lastRuns = ({ ledger, folder, name }: CodingSession): Record<string, CheckRun> =>
  CHECKS.get(ledger, checkoutKey(folder) + name) ?? {};

async function storeRun(session: CodingSession, kind: CheckKind, run: CheckRun): Promise<void> {
  const { ledger, folder, name } = session;
  await ledger.apply([CHECKS.set({ ...lastRuns(session), [kind]: run }, checkoutKey(folder) + name)]);
}

/** The commands that forget the runs in a checkout that is gone, since another may get its name. */
export const forgettingRuns = (ledger: Ledger, checkout: string): Command[] =>
  Array.from(CHECKS.all(ledger, checkout).keys(), (key) => CHECKS.set(null, key));

/** How the ids begin of the items that stand for what is wrong with a checkout's last run of a kind. */
const troublePrefix = (folder: Folder, kind: CheckKind): string => `${LAST_RUN}${sharedName(folder, kind)}:`;

/** `pytest test_a.py` may run only a part of `pytest`, and so says nothing of the rest. */
const mayBePartOf = (whole: string, command: string): boolean => command.startsWith(`${whole} `);

/** Makes `problem` the failure of a checkout's last run of a kind. With none, it clears that failure. */
async function noteTrouble({ ledger, folder }: CodingSession, kind: CheckKind, command: string, problem?: string) {
  const trouble = problem && `${problem}: ${command}`;
  const prefix = troublePrefix(folder, kind);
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
    const result = hasPassed ? "passed" : hasFailed ? "failed" : "hidden";
    await storeRun(session, kind, { command, seq: session.ledger.seq, timeMs: Date.now(), result, isTold: false });
    // The status of `npm test | tail` is that of `tail`. Such a run clears no failure, and of tests it is not enough.
    if (hasPassed) await noteTrouble(session, kind, command);
    else if (hasFailed) await noteTrouble(session, kind, command, "It ended with an error");
    else if (kind === "test") await noteTrouble(session, kind, command, "Its exit status was hidden");
  }
}

/** Whether a file is otherwise than a run saw it, whoever changed it. */
function isChangedAfter({ seq, timeMs }: CheckRun, records: FileRecords, name: string): boolean {
  const { folder, written } = records;
  const isWrittenSince = (written.get(name)?.provenance.seq ?? 0) > seq;
  // The allowance for a file system's clock would count what the run itself wrote last.
  if (!isWrittenSince && !isTouchedSince(folder, name, timeMs + TICK_MS)) return false;
  const then = digestOnRecord(records, name, seq);
  if (then !== undefined) return then !== digestOf(folder, name);
  // A file that the session made and removed again is no change.
  return digestOf(folder, name) !== null || (written.get(name)?.version ?? 1) === 1;
}

/** For each run, a sentence on it if it is older than a change to anything but documents, or if it failed. */
async function doubtsAbout(runs: Record<string, CheckRun>, records: FileRecords): Promise<Map<string, string>> {
  const { ledger, folder, seen } = records;
  const [all, notes] = [Object.values(runs), new Map<string, string>()];
  if (all.length === 0) return notes;
  const [sinceMs, since] = [Math.min(...all.map(({ timeMs }) => timeMs)), Math.min(...all.map(({ seq }) => seq))];
  const listed = await Promise.all([workListedByGit(folder, sinceMs), movedByGit(folder, sinceMs)]);
  // Git lists no ignored file, and there may be no repository.
  const known = [
    ...ledger.items({ session: seen.session, prefix: WRITTEN }),
    ...ledger.changesSince(since).flatMap(({ id }) => (isWritten(id) && ledger.get(id)) || []),
  ].filter(({ rewound }) => !rewound);
  const names = [...new Set([...known.map(fileWritten), ...listed.flat(), ...seen.names])];
  for (const [kind, run] of Object.entries(runs)) {
    const changed = names.filter((name) => !isDocument(name) && !isScratch(name) && isChangedAfter(run, records, name));
    const subject = `The last ${kind} run (${quote(run.command)})`;
    if (changed.length > 0) notes.set(kind, `${subject} is older than the changes to ${firstFew(changed, 8)}.`);
    else if (run.result === "failed") notes.set(kind, `${subject} failed.`);
  }
  return notes;
}

/** By kind, a sentence on each of a session's last runs that is stale or failed. */
export const checksInQuestion = (session: CodingSession): Promise<Map<string, string>> =>
  doubtsAbout(lastRuns(session), session);

/** For a model that is about to stop, once for each test run that is stale or failed. */
export async function testsNote(session: CodingSession): Promise<string> {
  const { test } = lastRuns(session);
  const notes = test && !test.isTold ? await checksInQuestion(session) : undefined;
  if (!notes?.has("test")) return "";
  await storeRun(session, "test", { ...test, isTold: true });
  const advice = "Run again before you say that anything passes, or tell the user that you did not.";
  return [...notes.values(), advice].join("\n");
}

/** The refusal of `complete`, if a checkout's last test run passed and is stale. Any other run has its failure. */
export async function refusalOverTests(ledger: Ledger, folder: Folder): Promise<RelianceError | undefined> {
  const checkout = checkoutKey(folder);
  const [last] = [...CHECKS.all(ledger, checkout)]
    .flatMap(([key, { test }]) => (test ? { ...test, session: key.slice(checkout.length) } : []))
    .sort((a, b) => b.seq - a.seq);
  if (last?.result !== "passed") return undefined;
  const id = troublePrefix(folder, "test") + last.seq;
  const item = ledger.get(id);
  // A rewind retracts it too, but that is nobody's word that the run need not count.
  if (item && isWithdrawn(item.status) && !item.rewound) return undefined;

  const seen = new SeenFiles(ledger, folder, new HostNames({ name: last.session }));
  const records = { ledger, folder, seen, written: new WrittenFiles(ledger, folder) };
  const doubt = (await doubtsAbout({ test: last }, records)).get("test");
  if (!doubt) return undefined;
  // The item is there only to be retracted, so most runs never get one. The next run retracts it.
  const text = `Files changed after it passed: ${last.command}`;
  if (!item || item.rewound) await ledger.record({ id, kind: "observation", text, scope: scopeOf(folder) });
  const where = folder.isRooted ? "" : ` in ${quote(folder.root)}`;
  return new RelianceError("incomplete", `The work is not complete. ${doubt}`, {
    advice: `Have the agent run the tests again${where}, or go without them: ${suggested("retract", id)}.`,
  });
}
