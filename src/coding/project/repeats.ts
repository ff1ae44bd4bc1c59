import { existsSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { shortDigest } from "../../agent/names.js";
import { readGit } from "../../core/platform/git.js";
import type { Command, Item, Ledger } from "../../index.js";
import { foldersOf } from "../calls/files.js";
import { listedCommands } from "../calls/irreversible.js";
import { natureOfCommand, refspecsOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import { programOf } from "../calls/wrappers.js";
import type { Folder } from "../folder.js";
import type { CodingCall } from "../session.js";

/** One irreversible command, and what it acted on, as a digest: the words may hold a secret. */
type Run = { readonly id: string; readonly key: string; readonly undoes: boolean };

interface Deed extends Omit<Run, "id"> {
  /** The bookmark that holds the latest runs of its program. */
  readonly name: string;
}

const RUNS_KEPT = 30;
const LARGEST_READ = 2 ** 20;
const MANIFESTS = ["package.json", "Cargo.toml", "pyproject.toml"];
/** These name their subject outright, so that no change here makes them new. */
const NAMES_ITS_SUBJECT = /^(?:gh (?:release \w+|pr merge)|npm unpublish|kubectl delete) [^-$`][^$`]*$/;
const UNDOES = /^(?:delete|destroy|unpublish|--delete)$/;
const ONLY_TALK = /^(?:-q|-v|-u|--quiet|--verbose|--progress|--set-upstream)$/;

function contentOf(path: string): unknown {
  const stats = existsSync(path) ? statSync(path) : undefined;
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

/** `beside` gives the line's commands that have yet to run, or that ran afterwards. Either may change what is acted on. */
async function deedsOf(
  ledger: Ledger,
  { root }: Folder,
  call: CodingCall,
  list: readonly string[],
  beside: (at: number) => readonly ShellCommand[],
): Promise<Deed[]> {
  const listed = listedCommands(list, call);
  const bookmark = (program: string): string => `runs:${shortDigest(program)}`;
  if (listed.length === 0) return [{ name: bookmark(call.name), key: shortDigest(call.input, 16), undoes: false }];
  const folders = foldersOf(call.commands);
  const mayChange = (other: ShellCommand): boolean =>
    !listed.includes(other) && natureOfCommand({ ...other, writes: [] }) === "effect";
  const deeds: Deed[] = [];
  for (const command of listed.slice(0, RUNS_KEPT)) {
    const at = call.commands.indexOf(command);
    const folder = resolve(call.cwd, folders[at] ?? ".");
    const words = command.words.filter((word) => !ONLY_TALK.test(word));
    const isNamed = NAMES_ITS_SUBJECT.test(words.join(" "));
    const subject = isNamed ? null : beside(at).some(mayChange) ? undefined : await subjectOf(ledger, command, folder);
    if (subject === undefined) continue;
    const key = shortDigest([words, relative(root, folder), subject], 16);
    deeds.push({ name: bookmark(programOf(words[0])), key, undoes: words.some((word) => UNDOES.test(word)) });
  }
  return deeds;
}

const runsOf = (ledger: Ledger, name: string): readonly Run[] => (ledger.bookmark(name) ?? []) as Run[];

/** Tells a finished irreversible command from one that only reads the same. */
export class Repeats {
  readonly #ledger: Ledger;
  readonly #deeds: readonly Deed[];

  private constructor(ledger: Ledger, deeds: readonly Deed[]) {
    this.#ledger = ledger;
    this.#deeds = deeds;
  }

  static async before(ledger: Ledger, folder: Folder, call: CodingCall, list: readonly string[]): Promise<Repeats> {
    return new Repeats(ledger, await deedsOf(ledger, folder, call, list, (at) => call.commands.slice(0, at)));
  }

  static async after(ledger: Ledger, folder: Folder, call: CodingCall, list: readonly string[]): Promise<Repeats> {
    return new Repeats(ledger, await deedsOf(ledger, folder, call, list, (at) => call.commands.slice(at + 1)));
  }

  /** The done effect that this call would repeat. After `apply` and `delete`, another `apply` is no repeat. */
  get repeated(): Item | undefined {
    for (const { name, key, undoes } of this.#deeds) {
      const done = runsOf(this.#ledger, name).filter(({ id }) => this.#ledger.get(id)?.phase === "done");
      const last = done.findLast((run) => run.key === key || run.undoes !== undoes);
      if (last?.key === key) return this.#ledger.get(last.id);
    }
    return undefined;
  }

  /** Notes that the effect `id` is this call. It counts once that effect is done. */
  async note(id: string): Promise<void> {
    const lists = new Map<string, readonly Run[]>();
    for (const { name, ...deed } of this.#deeds) {
      const runs = lists.get(name) ?? runsOf(this.#ledger, name);
      if (runs.some((run) => run.id === id && run.key === deed.key)) continue;
      lists.set(name, [...runs, { id, ...deed }].slice(-RUNS_KEPT));
    }
    const commands = Array.from(lists, ([name, value]): Command => ({ op: "bookmark", name, value: [...value] }));
    if (commands.length > 0) await this.#ledger.apply(commands);
  }
}
