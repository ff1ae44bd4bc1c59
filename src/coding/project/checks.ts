// A test, build or lint run rests on the tree as it was. One that did not pass holds up `complete`, as a failed step does,
// and so does a test run that passed on other files than there are now.

import * as z from "zod";
import type { Ending } from "../../agent/steps.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import type { Holdup } from "../../core/model/checkouts.js";
import { isWithdrawn } from "../../core/model/item.js";
import { firstFew, quote } from "../../core/model/wording.js";
import type { Command, Item, Ledger } from "../../index.js";
import type { CheckKind } from "../calls/programs.js";
import { coversRun, type LineCheck } from "../calls/runs.js";
import { checkoutKey, type Folder, scopeOf, sharedName } from "../folder.js";
import { suggested } from "../invocation.js";
import { HostNames, LAST_RUN, WRITTEN } from "../names.js";
import type { CodingSession } from "../session.js";
import { SeenFiles } from "./seen.js";
import { digestOf, isCode, isTouchedSince, movedByGit, TICK_MS, workListedByGit } from "./tree.js";
import { digestOnRecord, type FileRecords, fileWritten, isWritten, WrittenFiles } from "./written.js";

const MOST_NAMED = 8;

/**
 * `seq` and `timeMs` say up to when the run has seen the files, and the records later than `trustedAfter` say what it
 * saw. It `hasPassed` only if its line shows that it passed on those files.
 */
const checkRun = () =>
  z.object({
    command: z.string(),
    seq: z.number(),
    timeMs: z.number(),
    trustedAfter: z.number().optional(),
    hasPassed: z.boolean(),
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

/** How the ids begin of the items that stand for what is wrong with a checkout's runs of a kind. */
const troublePrefix = (folder: Folder, kind: CheckKind): string => `${LAST_RUN}${sharedName(folder, kind)}:`;

/** A checkout's runs that have not passed. Each has its key as its `data`. */
const troublesIn = (ledger: Ledger, folder: Folder, prefix = LAST_RUN): Item[] =>
  ledger.items({ prefix, scope: scopeOf(folder), status: "valid" }).filter(({ data }) => typeof data === "string");

/** Makes `problem` the failure of a run, in the place of any failures of the runs that it covers. With none, it clears those. */
async function noteTrouble({ ledger, folder }: CodingSession, { kind, command, key }: LineCheck, problem?: string) {
  const trouble = problem && `${quote(command)} ${problem}.`;
  const prefix = troublePrefix(folder, kind);
  const earlier = ledger.items({ prefix, scope: scopeOf(folder), status: "valid" });
  const known = earlier.find(({ text, data }) => text === trouble && data === key);
  // The new failure is on record before the old one goes, in case the hook is killed in between.
  if (trouble && !known) {
    const id = prefix + ledger.seq;
    await ledger.record({ id, kind: "observation", text: trouble, data: key, scope: scopeOf(folder) });
    await ledger.noteOutcome(id, trouble);
  }
  for (const { id, data } of earlier) {
    if (id === known?.id || (typeof data === "string" && !coversRun(key, data))) continue;
    await ledger.noteOutcome(id);
    await ledger.retract(id, { reason: "It was run again." });
  }
}

/** The position of the latest writing that a file no longer holds, as after `git stash`, which leaves no record. */
function lastOutdatedWriting(records: FileRecords): number | undefined {
  const { written, folder } = records;
  const newestFirst = written.beginning("").sort((a, b) => b.provenance.seq - a.provenance.seq);
  return newestFirst.find((item) => {
    const name = fileWritten(item);
    const mayDiffer = isCode(name) && isTouchedSince(folder, name, Date.parse(item.provenance.time));
    return mayDiffer && digestOnRecord(records, name) !== digestOf(folder, name);
  })?.provenance.seq;
}

/** Notes a run, which saw the files that are on record now unless a later command `mayAlter` them. `ending` is that of its line. */
export async function noteCheck(session: CodingSession, check: LineCheck, ending: Ending, mayAlter: boolean) {
  const { kind, command, meaning } = check;
  const hasFailed = ending.outcome === "failed" && meaning?.failure === true;
  const hasPassed = ending.outcome === "done" && meaning?.success === true && !ending.lacksStatus;
  await storeRun(session, kind, {
    command: excerpt(command, 120),
    seq: session.ledger.seq,
    timeMs: Date.now(),
    trustedAfter: lastOutdatedWriting(session) ?? 0,
    hasPassed: hasPassed && !mayAlter,
    isTold: false,
  });
  // A run that shows nothing, such as `npm run lint | tail`, clears no failure. Of tests it is not enough, nor where it may be what failed.
  const mustShow = kind === "test" || (ending.outcome === "failed" && meaning?.success);
  if (hasPassed && !mayAlter) await noteTrouble(session, check);
  else if (hasFailed) await noteTrouble(session, check, "failed");
  else if (mustShow) {
    const problem = hasPassed ? "ran before a command that may have changed the files" : "had its exit status hidden";
    await noteTrouble(session, check, problem);
  }
}

/** Whether a file is otherwise than a run saw it, whoever changed it. */
function isChangedAfter({ seq, timeMs, trustedAfter }: CheckRun, records: FileRecords, name: string): boolean {
  const { folder, written } = records;
  const isWrittenSince = (written.get(name)?.provenance.seq ?? 0) > seq;
  // The allowance for a file system's clock would count what the run itself wrote last.
  if (!isWrittenSince && !isTouchedSince(folder, name, timeMs + TICK_MS)) return false;
  const then = digestOnRecord(records, name, seq, trustedAfter);
  if (then !== undefined) return then !== digestOf(folder, name);
  // A file that the session made and removed again is no change.
  return digestOf(folder, name) !== null || (written.get(name)?.version ?? 1) === 1;
}

/** For each run, a sentence on it if it is older than a change to anything but documents. */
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
    const changed = names.filter((name) => isCode(name) && isChangedAfter(run, records, name));
    const subject = `The last ${kind} run (${quote(run.command)})`;
    if (changed.length > 0) notes.set(kind, `${subject} is older than the changes to ${firstFew(changed, 8)}.`);
  }
  return notes;
}

/** A sentence on each of a session's last runs that is stale, and on each run in its checkout that has not passed. */
export async function checksInQuestion(session: CodingSession): Promise<string[]> {
  const stale = await doubtsAbout(lastRuns(session), session);
  return [...stale.values(), ...troublesIn(session.ledger, session.folder).map(({ text }) => text)];
}

const whereIs = (folder: Folder): string => (folder.isRooted ? "" : ` in ${quote(folder.root)}`);

/** The runs in a checkout that have not passed. */
export function holdupOverFailures(ledger: Ledger, folder: Folder): Holdup | undefined {
  const troubles = troublesIn(ledger, folder);
  if (troubles.length === 0) return undefined;
  const sentences = troubles.slice(-MOST_NAMED).map(({ text }) => text);
  if (troubles.length > MOST_NAMED) sentences.push(`${troubles.length - MOST_NAMED} more runs have not passed.`);
  const retract = suggested("retract", ...troubles.slice(-MOST_NAMED).map(({ id }) => id));
  return {
    problem: sentences.join(" "),
    advice: `The agent must run ${troubles.length > 1 ? "each" : "it"} again${whereIs(folder)}, with no pipe or other command after it. To go without: ${retract}.`,
  };
}

/** For a model that is about to stop, once for each test run, if that is stale or any has not passed. */
export async function testsNote(session: CodingSession): Promise<string> {
  const { ledger, folder } = session;
  const runs = lastRuns(session);
  if (!runs.test || runs.test.isTold) return "";
  const stale = await doubtsAbout(runs, session);
  if (!stale.has("test") && troublesIn(ledger, folder, troublePrefix(folder, "test")).length === 0) return "";
  await storeRun(session, "test", { ...runs.test, isTold: true });
  const { problem, advice } = holdupOverFailures(ledger, folder) ?? {};
  const last = "Run again before you say that anything passes, or tell the user that you did not.";
  return [...stale.values(), problem, advice, last].filter(Boolean).join("\n");
}

/** A checkout's last test run, if it passed and is stale. Any other run has its failure. */
export async function holdupOverStaleTests(ledger: Ledger, folder: Folder): Promise<Holdup | undefined> {
  const checkout = checkoutKey(folder);
  const [last] = [...CHECKS.all(ledger, checkout)]
    .flatMap(([key, { test }]) => (test ? { ...test, session: key.slice(checkout.length) } : []))
    .sort((a, b) => b.seq - a.seq);
  if (!last?.hasPassed) return undefined;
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
  return {
    problem: doubt,
    advice: `Have the agent run the tests again${whereIs(folder)}, or go without them: ${suggested("retract", id)}.`,
  };
}
