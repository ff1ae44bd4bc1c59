import { isAbsolute, join } from "node:path";
import { fieldsOf, stringOf } from "../../agent/loose.js";
import { leavesOf } from "../../agent/text/values.js";
import type { ParsedCall } from "./action.js";
import { natureOfWords } from "./programs.js";
import type { ShellCommand } from "./shell.js";
import { programOf } from "./wrappers.js";
import { changedBy, placesSearched } from "./writers.js";

/** What a call does to files. A path that is not absolute starts at the call's working folder. */
export interface FileUse {
  readonly reads: readonly string[];
  /** Files that an editing tool writes. */
  readonly edits: readonly string[];
  /** Words of a command line that may be files which it changes. */
  readonly touches: readonly string[];
  /** The files and folders that a command line is known to write, move or remove. They may be globs. */
  readonly changes: readonly string[];
}

const FILE_TOOL = /^(?:Read|(?:Multi|Notebook)?Edit|Write|(?:read|write|edit)_file|replace|str_replace_\w+)$/;
const PATCHED = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.{1,1000})$/gm;
const PRINTER = /^(?:cat|head|tail|sed|nl|bat)$/;
const PATH_FIELD = /(?:path|file|filename|file_name)s?$/i;
const MOST_USED = 5000;
const MOST_COMMANDS = 1000;
const MOST_MENTIONED = 64;

const bounded = (files: readonly string[]): string[] => [...new Set(files)].slice(0, MOST_USED);
const patchedBy = (patch: string): string[] => Array.from(patch.matchAll(PATCHED), ([, file]) => file.trim());

/** The folder that each command runs in, after any `cd` before it. */
export function foldersOf(commands: readonly ShellCommand[]): string[] {
  // By subshell, the folder that it is in, and then those that it was in.
  const trails = new Map<symbol | undefined, string[]>();
  return commands.slice(0, MOST_COMMANDS).map(({ words: [program, to = "."], subshells = [] }) => {
    let trail = trails.get(subshells.findLast((each) => trails.has(each))) ?? ["."];
    if (program === "popd") trail = trail.length > 1 ? trail.slice(1) : trail;
    else if (program === "cd" || program === "pushd")
      trail = [to === "-" ? (trail[1] ?? trail[0]) : placed(trail[0], to), ...trail];
    trails.set(subshells.at(-1), trail);
    return trail[0];
  });
}

const placed = (folder: string, name: string): string => (isAbsolute(name) ? name : join(folder, name));

/** What a command changes, also where a loop or `find … | xargs` gives it its files. */
function changedInBulk(
  { words, wrappers = [] }: ShellCommand,
  before: ShellCommand | undefined,
  line: string,
): string[] {
  const isFed = before?.words[0] === "find" && wrappers.some(([program]) => program === "xargs");
  return changedBy(isFed ? [...words, "{}"] : words).flatMap((name) => {
    if (isFed && name === "{}") return placesSearched(before.words.slice(1));
    const variable = /^\$\{?(\w{1,40})\}?$/.exec(name)?.[1];
    const list = variable && new RegExp(`\\bfor ${variable} in ([^;\\n$]+)[;\\n]`).exec(line)?.[1];
    return list ? list.replace(/["']/g, "").trim().split(/\s+/) : name;
  });
}

function usedByShell(commands: readonly ShellCommand[], line = ""): FileUse {
  const [reads, touches, changes]: string[][] = [[], [], []];
  for (const [at, folder] of foldersOf(commands).entries()) {
    const command = commands[at];
    const [first, ...args] = command.words;
    const program = programOf(first);
    const here = (names: readonly string[]): string[] => bounded(names).map((name) => placed(folder, name));
    touches.push(...here(command.writes));
    changes.push(...here([...command.writes, ...changedInBulk(command, commands[at - 1], line)]));
    // The patch may come in a here-document, which is not among the words.
    const patched = program === "apply_patch" ? here(patchedBy(line)) : [];
    changes.push(...patched);
    touches.push(...patched);
    // What version control puts in a file is not the agent's own writing.
    if (program === "cd" || (program === "git" && !args.includes("apply"))) continue;
    const operands = here(args.filter((arg) => /^[^-]/.test(arg)));
    if (natureOfWords(command.words) !== "lookup") touches.push(...operands);
    else if (PRINTER.test(program) && command.writes.length === 0) reads.push(...operands);
  }
  return { reads: bounded(reads), edits: [], touches: bounded(touches), changes: bounded(changes) };
}

export function filesUsed({ name, input, nature, commands, line }: ParsedCall): FileUse {
  // An MCP server's shell may be on another machine.
  if (commands.length > 0) return usedByShell(name.startsWith("mcp__") ? [] : commands, line);
  const { file_path, notebook_path, absolute_path, path } = fieldsOf(input);
  const named =
    FILE_TOOL.test(name) || name === "apply_patch" ? stringOf(file_path ?? notebook_path ?? absolute_path ?? path) : "";
  const patched = name === "apply_patch" ? leavesOf(input).flatMap(([, leaf]) => patchedBy(leaf)) : [];
  const files = named ? [named] : [...new Set(patched)];
  const none = { reads: [], edits: [], touches: [], changes: [] };
  return nature === "effect" ? { ...none, edits: files } : { ...none, reads: files };
}

/** All that looks like a file in a call's arguments, which is enough to tell that two calls are about the same one. */
export function filesMentioned(leaves: readonly [string, string][], commandLine: string | undefined): string[] {
  const named = leaves.flatMap(([field, leaf]) =>
    PATH_FIELD.test(field) && leaf.length < 1000 ? [leaf] : patchedBy(leaf),
  );
  // Version control names files without reading or writing them.
  const line = commandLine === undefined || /^(?:git|gh) /.test(commandLine) ? "" : commandLine.slice(0, 2000);
  const onLine = line.replaceAll("\\ ", "_").split(/[\s'"<>;|]/);
  const paths = [...named, ...onLine.filter((word) => /^[\w./~-]*\w\.[a-zA-Z]\w{0,7}$/.test(word))];
  return [...new Set(paths.map((path) => path.replaceAll("\\", "/").replace(/^\.\//, "")))].slice(0, MOST_MENTIONED);
}
