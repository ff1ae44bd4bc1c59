import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { outranks } from "../../core/model/authority.js";
import { readGit } from "../../core/platform/git.js";
import { isWithin } from "../../core/platform/location.js";
import type { Item, Ledger } from "../../index.js";
import { filesUsed, foldersOf } from "../calls/files.js";
import { listedCommands } from "../calls/irreversible.js";
import { natureOfWords, refspecsOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import type { CodingCall } from "../session.js";
import { commandInWords, type Guard, guardsBy } from "./guards.js";
import { type ForbiddenCommand, isGuarding, type Prohibitions } from "./prohibitions.js";
import { noteStamp, type Stamps } from "./tree.js";

/** One guard of a rule that is enforced. */
export interface Ban extends Guard {
  /** The rule's id. */
  readonly rule: string;
  /** The folder that the rule keeps itself to, if any. */
  readonly folder?: string;
}

/** A ban, and what a call would do against it: `changes db/`, or `runs git push`. */
export type Breach = Ban & { readonly what: string };

const CHECKABLE = ["worktree", "session", "host", "folder", "paths"];

/** A rule that holds only in some scope may not hold for this call, and a model's own rule is no reason to ask a person. */
function isEnforced({ authority, force, scope }: Item): boolean {
  return (
    outranks(authority, "agent") && force !== "may" && Object.keys(scope).every((name) => CHECKABLE.includes(name))
  );
}

const expanded = (path: string): string => path.replace(/^(?:~|\$HOME)(?=\/)/, homedir());

/** A folder's rule file names paths from that folder, or spells the folder out. */
function placedIn(folder: string | undefined, pattern: string): string {
  if (!folder || pattern.startsWith("~") || pattern.replace(/^\//, "").startsWith(`${folder}/`)) return pattern;
  return join(folder, /\/./.test(pattern) ? "" : "**", pattern);
}

/** The commands of a call that run in a folder, or name something there. */
function commandsWithin(folder: string, { commands, cwd }: CodingCall): ShellCommand[] {
  const folders = foldersOf(commands);
  return commands.filter(({ words }, at) =>
    [".", ...words].some((word) => isWithin(folder, resolve(cwd, folders[at] ?? ".", word.replace(/^--?[\w-]+=/, "")))),
  );
}

async function pathChanged({ paths, exceptions, sparesNew }: Prohibitions, call: CodingCall, root: string) {
  if (paths.length === 0) return undefined;
  const { default: ignore } = await import("ignore");
  const covers = (patterns: readonly string[], name: string): boolean =>
    ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns).ignores(name);
  const isSpared = (name: string): boolean =>
    sparesNew === true && !/[*?[{$]/.test(name) && !existsSync(join(root, name));
  const names = [...call.edits, ...call.changes].filter(
    (name) => (!name || !covers(exceptions, name)) && !isSpared(name),
  );
  const { edits, changes } = filesUsed(call);
  const absolute = [...edits, ...changes].map((path) => resolve(call.cwd, expanded(path)));
  return paths.find((path) => {
    if (/^[~/]/.test(path) && absolute.some((each) => isWithin(expanded(path), each))) return true;
    const pattern = path.startsWith(`${root}/`) ? path.slice(root.length) : path;
    const place = pattern.replace(/^\/|\*\*\/|\/\**$/g, "") || pattern;
    // A command may take a whole folder, or a glob, that holds the path.
    const holds = (name: string): boolean => call.changes.includes(name) && (!name || covers([`/${name}`], place));
    return names.some((name) => holds(name) || (name && (covers([pattern], name) || covers([pattern], `${name}/`))));
  });
}

const onlyLooks = (words: readonly string[]): boolean => natureOfWords(words) === "lookup";

async function isRun({ entry, branches }: ForbiddenCommand, { allowed }: Guard, call: CodingCall): Promise<boolean> {
  const [spelt, excepted] = [entry.replace(/^(?:sudo|npx) (?=\w)/, ""), listedCommands(allowed, call)];
  // A ban on `git stash` is none on `git stash list`, and one on `cat` none on `cat > file`.
  const isOfLooking = onlyLooks(spelt.split(" "));
  const isOther = ({ words, writes }: ShellCommand): boolean =>
    isOfLooking ? words.length === 1 && writes.length > 0 : /^\w.* /.test(spelt) && onlyLooks(words);
  const commands = listedCommands([spelt], call).filter((command) => !excepted.includes(command) && !isOther(command));
  if (!branches || commands.length === 0) return commands.length > 0;
  const targets = commands.flatMap(({ words }) => {
    const refspecs = words.includes("push") ? refspecsOf(words) : [];
    return refspecs.length > 0 ? refspecs.map((refspec) => refspec.replace(/^(?:.*:)?(?:refs\/heads\/)?/, "")) : "HEAD";
  });
  if (targets.some((target) => branches.includes(target))) return true;
  if (!targets.includes("HEAD")) return false;
  const switched = call.commands.findLast(({ words }) => words[0] === "git" && /^(?:checkout|switch)$/.test(words[1]));
  const present = switched?.words.slice(2).find((word) => !word.startsWith("-"));
  return branches.includes(present ?? (await readGit(call.cwd, ["branch", "--show-current"]))?.trim() ?? "");
}

/** What these rules forbid. `stamps` are of the paths that this rests on, such as `vendor` for "Never touch vendor". */
export function bansOf(ledger: Ledger, rules: readonly Item[], root: string): { bans: Ban[]; stamps: Stamps } {
  const stamps: Stamps = {};
  const exists = (name: string): boolean => {
    noteStamp(stamps, join(root, name));
    return existsSync(join(root, name));
  };
  const bans = rules.filter(isEnforced).flatMap((rule) =>
    guardsBy(ledger, rule, exists)
      .filter(isGuarding)
      .map((guard) => ({ ...guard, rule: rule.id, folder: rule.scope.folder?.[0] })),
  );
  return { bans, stamps };
}

async function doneAgainst(ban: Ban, call: CodingCall, root: string): Promise<string | undefined> {
  const [paths, exceptions] = [ban.paths, ban.exceptions].map((list) => list.map((each) => placedIn(ban.folder, each)));
  const path = call.nature === "effect" && (await pathChanged({ ...ban, paths, exceptions }, call, root));
  if (path) return `changes ${ban.paths[paths.indexOf(path)]}`;
  const here = ban.folder ? { ...call, commands: commandsWithin(join(root, ban.folder), call) } : call;
  for (const command of ban.commands) if (await isRun(command, ban, here)) return `runs ${commandInWords(command)}`;
  return undefined;
}

/** For each rule that a call would break, the first of its bans that it runs into. */
export async function breachesBy(call: CodingCall, bans: readonly Ban[], root: string): Promise<Breach[]> {
  const breaches = new Map<string, Breach>();
  for (const ban of bans) {
    const what = !breaches.has(ban.rule) && (await doneAgainst(ban, call, root));
    if (what) breaches.set(ban.rule, { ...ban, what });
  }
  return [...breaches.values()];
}
