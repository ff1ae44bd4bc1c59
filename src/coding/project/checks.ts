// A test, build or lint run rests on the tree as it was.
import * as z from "zod";
import { excerpt } from "../../agent/text/excerpt.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { firstFew, quote } from "../../core/model/wording.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import { checkKindOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import type { CodingSession } from "../session.js";
import { fileSeen } from "./seen.js";
import { digestOf, filesChangedSince, isDocument, TICK_MS } from "./tree.js";
import { digestIn, fileWritten } from "./written.js";

/** By session and then by kind, the last run: when it ended, the position of the files that it saw, and those that were `pulled` since. */
const CHECKS = new BookmarkFamily("checks:", () =>
  z.record(
    z.string(),
    z.object({
      command: z.string(),
      seq: z.number(),
      endMs: z.number().optional(),
      hasFailed: z.boolean().optional(),
      pulled: z.array(z.string()),
      isTold: z.boolean(),
    }),
  ),
);

const checksOf = ({ ledger, name }: CodingSession) => CHECKS.get(ledger, name) ?? {};

export const hasRunChecks = (session: CodingSession): boolean => Object.keys(checksOf(session)).length > 0;

async function store(session: CodingSession, checks: [string, ReturnType<typeof checksOf>[string]][]): Promise<void> {
  const all = { ...checksOf(session), ...Object.fromEntries(checks) };
  if (checks.length > 0) await session.ledger.apply([CHECKS.set(all, session.name)]);
}

/** Notes the checks among these commands as having seen the files that are on record. */
export function noteChecks(
  session: CodingSession,
  commands: readonly ShellCommand[],
  hasLineFailed: boolean,
): Promise<void> {
  return store(
    session,
    commands.flatMap((each) => {
      const kind = checkKindOf(each);
      if (!kind) return [];
      const spelt = (each.wrappers?.findLast(([program]) => !/sh$/.test(program)) ?? each.words).join(" ");
      const [command, hasFailed] = [
        excerpt(maskCredentials(spelt), 120),
        hasLineFailed && each.meaning?.failure === true,
      ];
      return [[kind, { command, seq: session.ledger.seq, endMs: Date.now(), hasFailed, pulled: [], isTold: false }]];
    }),
  );
}

/** Notes that the session has pulled these files, which none of its runs so far has seen. */
export function noteBrought(session: CodingSession, names: readonly string[]): Promise<void> {
  const checks = names.length > 0 ? Object.entries(checksOf(session)) : [];
  return store(
    session,
    checks.map(([kind, run]) => [kind, { ...run, pulled: [...new Set([...run.pulled, ...names])] }]),
  );
}

/** The files that anyone has touched since a run ended, less those that are known to be as it saw them. */
async function changedAfter({ ledger, folder, written, seen }: CodingSession, seq: number, endMs: number) {
  const known = [...written.beginning("").map(fileWritten), ...seen.all.map(fileSeen)];
  const isAsItWas = (name: string): boolean => {
    const [then] = [written.get(name), seen.get(name)]
      .flatMap((item) => (item ? ledger.versions(item.id) : []))
      .filter(({ provenance }) => provenance.seq <= seq)
      .sort((a, b) => b.provenance.seq - a.provenance.seq);
    return (then ? digestIn(then) : null) === digestOf(folder, name);
  };
  // The allowance for a file system's clock would count what the run itself wrote last.
  return (await filesChangedSince(folder, endMs + TICK_MS, known)).filter((name) => !isAsItWas(name));
}

/** By kind, a sentence on each run that is older than a change to anything but documents, or that failed. */
export async function checksInQuestion(session: CodingSession): Promise<Map<string, string>> {
  const notes = new Map<string, string>();
  for (const [kind, { command, seq, endMs, hasFailed, pulled }] of Object.entries(checksOf(session))) {
    const touched = endMs === undefined ? [] : await changedAfter(session, seq, endMs);
    const changed = new Set([...session.written.changedSince(seq), ...pulled, ...touched]);
    const [files, run] = [[...changed].filter((name) => !isDocument(name)), `The last ${kind} run (${quote(command)})`];
    if (files.length > 0) notes.set(kind, `${run} is older than the changes to ${firstFew(files, 8)}.`);
    else if (hasFailed) notes.set(kind, `${run} failed.`);
  }
  return notes;
}

/** For a model that is about to stop, once for each test run that is stale or failed. */
export async function testsNote(session: CodingSession): Promise<string> {
  const { test } = checksOf(session);
  const notes = test && !test.isTold ? await checksInQuestion(session) : undefined;
  if (!notes?.has("test")) return "";
  await store(session, [["test", { ...test, isTold: true }]]);
  const advice = "Run again before you say that anything passes, or tell the user that you did not.";
  return [...notes.values(), advice].join("\n");
}
