// Tells a finished irreversible command from one that only reads the same.

import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import * as z from "zod";
import { shortDigest } from "../../agent/names.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { defined } from "../../core/model/json.js";
import { statsOf } from "../../core/platform/disk.js";
import { readGit } from "../../core/platform/git.js";
import type { Item, Ledger } from "../../index.js";
import { foldersOf } from "../calls/files.js";
import { listedCommands } from "../calls/irreversible.js";
import { natureOfWords, refspecsOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import { programOf } from "../calls/wrappers.js";
import type { CodingCall, CodingSession } from "../session.js";
import { type Push, pushBy, urlsOf } from "./pushes.js";

/** One irreversible command. `key` is a digest of its words and of what it acts on, since the words may hold a secret. */
export interface CommandRun {
  readonly program: string;
  readonly key: string;
  /** Of a push: a digest of what it leaves where, which `git push origin main` and `git push origin HEAD` may share. */
  readonly sends?: string;
  readonly undoes: boolean;
  /** Of a push that is all that its call does outside. */
  readonly push?: Push;
}

/** By a digest of the program, its latest runs, each with the id of its effect. */
const RUNS = new BookmarkFamily("runs:", () =>
  z.array(z.object({ id: z.string(), key: z.string(), sends: z.string().optional(), undoes: z.boolean() })),
);
const RUNS_KEPT = 30;
const LARGEST_READ = 2 ** 20;
const MANIFESTS = ["package.json", "Cargo.toml", "pyproject.toml"];
/** These name their subject outright, so that no change here makes them new. */
const NAMES_ITS_SUBJECT = /^(?:gh (?:release \w+|pr merge)|npm unpublish|kubectl delete) [^-$`][^$`]*$/;
const UNDOES = /^(?:delete|destroy|unpublish|--delete)$/;
const ONLY_TALK = /^(?:-q|-v|-u|--quiet|--verbose|--progress|--set-upstream)$/;

function contentOf(path: string): unknown {
  const stats = statsOf(path);
  if (!stats?.isFile()) return null;
  return stats.size > LARGEST_READ ? [stats.size, stats.mtimeMs] : shortDigest(readFileSync(path, "latin1"), 16);
}

/** The commits that a push would send. */
async function pushed(words: readonly string[], folder: string): Promise<unknown> {
  const at = words.indexOf("-C");
  const cwd = at > 0 ? resolve(folder, words[at + 1] ?? ".") : folder;
  if (words.some((word) => /^--(?:all|mirror|(?:follow-)?tags)$|[$`*]/.test(word))) {
    return readGit(cwd, ["show-ref", "--head", "--heads", "--tags"]);
  }
  const refspecs = refspecsOf(words);
  const sources = (refspecs.length > 0 ? refspecs : ["HEAD"]).map((refspec) => refspec.split(":")[0]).filter(Boolean);
  if (sources.length === 0 || words.includes("--delete")) return null;
  return readGit(cwd, ["rev-parse", ...sources, "--symbolic-full-name", ...sources]);
}

async function sentBy(push: Push): Promise<string | undefined> {
  const urls = await urlsOf(push);
  return urls && shortDigest([urls, Object.entries(push.refs).sort(), push.isForced], 16);
}

/** The last commit and all that differs from it. Without git, the files that the agent has edited stand in. */
async function workingTree(ledger: Ledger, folder: string): Promise<unknown> {
  const [top, commit] = (await readGit(folder, ["rev-parse", "--show-toplevel", "HEAD"]))?.split("\n") ?? [];
  const status = top && (await readGit(folder, ["status", "--porcelain", "-z", "--no-renames", "-uall"]));
  const manifests = MANIFESTS.map((name) => contentOf(join(folder, name)));
  if (status === undefined) return [manifests, ledger.count({ prefix: "edit:" })];
  const changed = status.split("\0").filter((entry) => entry && !entry.includes(".reliance/"));
  return [manifests, commit, changed.map((entry) => [entry.slice(3), contentOf(join(top, entry.slice(3)))])];
}

/** What a command acts on, or `undefined` if that cannot be told. */
async function subjectOf(ledger: Ledger, { words }: ShellCommand, folder: string): Promise<unknown> {
  if (words.some((word) => programOf(word) === "git") && words.includes("push")) return pushed(words, folder);
  const named = words.map((word) => contentOf(resolve(folder, word.replace(/^--?\w+=/, "")))).filter(Boolean);
  return programOf(words[0]) === "kubectl" && named.length > 0 ? named : [named, await workingTree(ledger, folder)];
}

/**
 * The irreversible commands of a call, but for those whose subject cannot be told `before` or `after` the whole line.
 * Before `git commit && git push` has run, nobody can tell what it pushes, and after `git push && git commit` nobody can either.
 */
export async function runsIn(
  { ledger, folder: { root } }: CodingSession,
  call: CodingCall,
  list: readonly string[],
  when: "before" | "after",
): Promise<CommandRun[]> {
  const [listed, folders] = [listedCommands(list, call), foldersOf(call.commands)];
  if (listed.length === 0)
    return [{ program: shortDigest(call.name), key: shortDigest(call.input, 16), undoes: false }];
  const isChanging = (other: ShellCommand): boolean =>
    !listed.includes(other) && natureOfWords(other.words) === "effect";
  const runs: CommandRun[] = [];
  for (const command of listed.slice(0, RUNS_KEPT)) {
    const at = call.commands.indexOf(command);
    const folder = resolve(call.cwd, folders[at] ?? ".");
    const words = command.words.filter((word) => !ONLY_TALK.test(word));
    const isKnown = !(when === "before" ? call.commands.slice(0, at) : call.commands.slice(at)).some(isChanging);
    const subject = NAMES_ITS_SUBJECT.test(words.join(" "))
      ? null
      : isKnown
        ? await subjectOf(ledger, command, folder)
        : undefined;
    if (subject === undefined) continue;
    const push = await pushBy(command, folder);
    const run = {
      program: shortDigest(programOf(words[0])),
      key: shortDigest([words, relative(root, folder), subject], 16),
      sends: push && (await sentBy(push)),
      undoes: words.some((word) => UNDOES.test(word)),
      push: listed.length === 1 ? push : undefined,
    };
    runs.push(defined(run));
  }
  return runs;
}

/** The done effect that one of these would repeat. After `apply` and `delete`, another `apply` is no repeat. */
export function doneBefore(ledger: Ledger, runs: readonly CommandRun[]): Item | undefined {
  for (const { program, key, sends, undoes } of runs) {
    const isSame = (run: Pick<CommandRun, "key" | "sends">): boolean =>
      run.key === key || (sends !== undefined && run.sends === sends);
    const last = RUNS.get(ledger, program)?.findLast(
      (run) => (isSame(run) || run.undoes !== undoes) && ledger.get(run.id)?.phase === "done",
    );
    if (last && isSame(last)) return ledger.get(last.id);
  }
  return undefined;
}

/** Notes that the effect `id` is these runs. They count once it is done. */
export async function noteRuns(ledger: Ledger, runs: readonly CommandRun[], id: string): Promise<void> {
  for (const { program, push: _, ...run } of runs) {
    const earlier = RUNS.get(ledger, program) ?? [];
    if (!earlier.some((each) => each.id === id && each.key === run.key))
      await ledger.apply([RUNS.set([...earlier, { id, ...run }].slice(-RUNS_KEPT), program)]);
  }
}
