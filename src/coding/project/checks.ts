// A test, build or lint run rests on the tree as it was.
import * as z from "zod";
import { excerpt } from "../../agent/text/excerpt.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { firstFew, quote } from "../../core/model/wording.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import { checkKindOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import type { CodingSession } from "../session.js";
import { isDocument } from "./tree.js";

/** By session and then by kind, the last run: the position of the files that it saw, and those that were `pulled` since. */
const CHECKS = new BookmarkFamily("checks:", () =>
  z.record(
    z.string(),
    z.object({ command: z.string(), seq: z.number(), pulled: z.array(z.string()), isTold: z.boolean() }),
  ),
);

const checksOf = ({ ledger, name }: CodingSession) => CHECKS.get(ledger, name) ?? {};

async function store(session: CodingSession, checks: [string, ReturnType<typeof checksOf>[string]][]): Promise<void> {
  const all = { ...checksOf(session), ...Object.fromEntries(checks) };
  if (checks.length > 0) await session.ledger.apply([CHECKS.set(all, session.name)]);
}

/** Notes the checks among these commands as having seen the files that are on record. */
export function noteChecks(session: CodingSession, commands: readonly ShellCommand[]): Promise<void> {
  return store(
    session,
    commands.flatMap((each) => {
      const kind = checkKindOf(each);
      if (!kind) return [];
      const spelt = (each.wrappers?.findLast(([program]) => !/sh$/.test(program)) ?? each.words).join(" ");
      return [
        [kind, { command: excerpt(maskCredentials(spelt), 120), seq: session.ledger.seq, pulled: [], isTold: false }],
      ];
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

/** By kind, a sentence on each run that is older than the session's own changes or pulls, of anything but documents. */
export function staleChecks(session: CodingSession): Map<string, string> {
  const stale = new Map<string, string>();
  for (const [kind, { command, seq, pulled }] of Object.entries(checksOf(session))) {
    const files = [...new Set([...session.written.changedSince(seq), ...pulled])].filter((name) => !isDocument(name));
    if (files.length > 0)
      stale.set(kind, `The last ${kind} run (${quote(command)}) is older than the changes to ${firstFew(files, 8)}.`);
  }
  return stale;
}

/** For a model that is about to stop, once for each stale test run. */
export async function staleTestsNote(session: CodingSession): Promise<string> {
  const { test } = checksOf(session);
  const stale = test && !test.isTold ? staleChecks(session) : undefined;
  if (!stale?.has("test")) return "";
  await store(session, [["test", { ...test, isTold: true }]]);
  return [...stale.values(), "Run again before you say that anything passes, or tell the user that you did not."].join(
    "\n",
  );
}
