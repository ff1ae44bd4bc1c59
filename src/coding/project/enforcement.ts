import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { outranks } from "../../core/model/authority.js";
import { readGit } from "../../core/platform/git.js";
import { isWithin } from "../../core/platform/location.js";
import type { Item, Ledger } from "../../index.js";
import { filesUsed, foldersOf } from "../calls/files.js";
import { listedCommands } from "../calls/irreversible.js";
import { natureOfCommand, refspecsOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import type { Folder } from "../folder.js";
import type { CodingCall } from "../session.js";
import { type Guard, guardsOf, nameOf } from "./guards.js";
import type { ForbiddenCommand, Prohibitions } from "./prohibitions.js";

/** A rule, and the path or command of it that a call would run into. */
export interface Breach {
  readonly rule: Item;
  /** The wording that forbids it, which a correction may have left standing in part. */
  readonly words: string;
  readonly what: string;
}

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
function commandsIn(folder: string, { commands, cwd }: CodingCall): ShellCommand[] {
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

const onlyLooks = (words: readonly string[]): boolean => natureOfCommand({ words, writes: [] }) === "lookup";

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

/** The user's rules that a call would break. */
export async function breachesBy(
  ledger: Ledger,
  call: CodingCall,
  rules: readonly Item[],
  folder: Folder,
): Promise<Breach[]> {
  const breaches: Breach[] = [];
  const mayWrite = call.nature === "effect";
  for (const rule of rules.filter(isEnforced)) {
    const [own] = rule.scope.folder ?? [];
    const place = (patterns: readonly string[]): string[] => patterns.map((pattern) => placedIn(own, pattern));
    for (const guard of guardsOf(ledger, rule, folder)) {
      const placed = { ...guard, paths: place(guard.paths), exceptions: place(guard.exceptions) };
      let what = mayWrite ? await pathChanged(placed, call, folder.root) : undefined;
      what &&= `changes ${guard.paths[placed.paths.indexOf(what)]}`;
      for (const command of guard.commands) {
        const here = own ? { ...call, commands: commandsIn(join(folder.root, own), call) } : call;
        if (!what && (await isRun(command, guard, here))) what = `runs ${nameOf(command)}`;
      }
      if (what && !breaches.some((each) => each.rule.id === rule.id)) breaches.push({ rule, words: guard.text, what });
    }
  }
  return breaches;
}
