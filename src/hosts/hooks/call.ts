import { resolve } from "node:path";
import { singleQuoted } from "../../platform/shell.js";
import { shellNature } from "../../session/calls/shell.js";
import { fieldsOf, listOf, stringOf } from "../../session/loose.js";
import { commandsOf } from "./command-line.js";
import type { CallEvent } from "./event.js";

/** What a tool call does, as far as its name and arguments show. Paths are absolute. */
export interface Call {
  /** Set for a shell's call. */
  readonly line?: string;
  readonly commands: readonly (readonly string[])[];
  readonly reads: readonly string[];
  /** Files that an editing tool writes. */
  readonly edits: readonly string[];
  /** Words of a command line that may be files which it changes. */
  readonly touches: readonly string[];
}

const SHELLS = /^(?:Bash|PowerShell|shell|shell_command|exec_command)$/;
const EDITORS = /^(?:Edit|MultiEdit|Write|NotebookEdit)$/;
const PATCHED = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
const PRINTERS = /^(?:cat|head|tail|sed|nl|bat)$/;
const MOST_FILES = 200;

const NOTHING: Call = { commands: [], reads: [], edits: [], touches: [] };

export function callOf({ tool_name: tool, tool_input: input, cwd }: CallEvent): Call {
  const { file_path, notebook_path, command, cmd } = fieldsOf(input);
  const paths = (...names: string[]): string[] => names.filter(Boolean).map((name) => resolve(cwd, name));
  const named = paths(stringOf(file_path ?? notebook_path));
  if (tool === "Read") return { ...NOTHING, reads: named };
  if (EDITORS.test(tool)) return { ...NOTHING, edits: named };
  const line = lineOf(command ?? cmd ?? input);
  if (tool === "apply_patch") {
    const files = Array.from(line.matchAll(PATCHED), ([, file]) => file.trim());
    return { ...NOTHING, edits: paths(...bounded(files)) };
  }
  return SHELLS.test(tool) ? shellCall(line, cwd) : NOTHING;
}

const bounded = (files: readonly string[]): string[] => [...new Set(files)].slice(0, MOST_FILES);

/** Some tools take a command as a list of words. */
function lineOf(command: unknown): string {
  const words = listOf(command).map(stringOf);
  const quoted = (word: string): string => (/^[\w./=-]+$/.test(word) ? word : singleQuoted(word));
  return stringOf(command) || words.map(quoted).join(" ");
}

function shellCall(line: string, cwd: string): Call {
  const commands = commandsOf(line);
  const [reads, touches]: string[][] = [[], []];
  let folder = cwd;
  for (const [program, ...args] of commands.slice(0, MOST_FILES)) {
    if (program === "cd") folder = resolve(folder, args[0] ?? ".");
    // What version control puts in a file is not the agent's own writing.
    if (program === "cd" || (program === "git" && !args.includes("apply"))) continue;
    const isLookup = shellNature([program, ...args].join(" ")) === "lookup";
    if (isLookup && !PRINTERS.test(program)) continue;
    const operands = bounded(args.flatMap((arg) => arg.split(">")).filter((arg) => /^[^-]/.test(arg)));
    (isLookup ? reads : touches).push(...operands.map((name) => resolve(folder, name)));
  }
  return { line, commands, reads: bounded(reads), edits: [], touches: bounded(touches) };
}
