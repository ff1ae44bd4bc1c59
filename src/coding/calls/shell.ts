import { forEachChild, type Pipeline, parse, type Redirection, type SyntaxNode } from "unbash";
import { mayRunArguments } from "./programs.js";
import { meaningForChildren, OF_WHOLE_LINE, type StatusMeaning, wordsOfNode } from "./status.js";
import { isShell, programOf, wrappedBy } from "./wrappers.js";

/** One program that a command line runs, without the wrappers around it. */
export interface ShellCommand {
  /** With the quotes taken off. Empty for a bare redirection. */
  readonly words: readonly string[];
  /** The files that its output is sent to. */
  readonly writes: readonly string[];
  /** The words of the wrappers around it, such as `sudo`, each with all that follows it. */
  readonly wrappers?: readonly (readonly string[])[];
  /** What the line's exit status says of it. By default nothing. */
  readonly meaning?: StatusMeaning;
  /** The subshells that it runs in, outermost first. A `cd` ends with its own. */
  readonly subshells?: readonly symbol[];
}

/** Each level may parse the line again, so this keeps time linear. */
const MOST_WRAPPERS = 12;
/** No script that a model types has more. A longer one is read by its distinct runs of words, which takes far less. */
const MOST_NODES = 50_000;
/** The parser slows down as brackets nest, and leaves out what is not much deeper than this. */
const DEEPEST_BRACKETS = 200;

function isTooDeep(line: string): boolean {
  let depth = 0;
  for (const [bracket] of line.matchAll(/[(){}]/g)) {
    depth = "({".includes(bracket) ? depth + 1 : Math.max(0, depth - 1);
    if (depth > DEEPEST_BRACKETS) return true;
  }
  return false;
}

/** For a line that cannot be parsed: every run of words may be a command, and may change something. */
function commandsGuessed(line: string): ShellCommand[] {
  const runs = new Set(line.replace(/['"\\]/g, "").split(/[\n;&|(){}<>`]+/));
  return Array.from(runs, (run) => ({ words: ["unparsed", ...run.trim().split(/\s+/)], writes: [] }));
}

function filesWritten(redirects: readonly Redirection[]): string[] {
  return redirects.flatMap((redirect) => {
    if (redirect.type !== "Redirect" || !redirect.operator.includes(">")) return [];
    const target = redirect.target?.value ?? "";
    const isStream = redirect.operator === ">&" ? /^[\d-]+$/ : /^\/dev\/(?:null|stdout|stderr)$/;
    return isStream.test(target) ? [] : [target];
  });
}

/** A here-document is only text, such as a commit message, unless a shell reads it. */
function scriptsFed(redirects: readonly Redirection[]): string[] {
  return redirects.flatMap((each) =>
    each.type === "HereDoc" ? each.body.text : each.type === "HereString" ? (each.target?.value ?? []) : [],
  );
}

const inside = (subshells: readonly symbol[], commands: ShellCommand[]): ShellCommand[] =>
  subshells.length === 0
    ? commands
    : commands.map((each) => ({ ...each, subshells: [...subshells, ...(each.subshells ?? [])] }));

function commandsRun(
  words: readonly string[],
  redirects: readonly Redirection[],
  depth: number,
  meaning?: StatusMeaning,
): ShellCommand[] {
  const command = { words, writes: filesWritten(redirects), meaning };
  if (depth >= MOST_WRAPPERS) return [command];
  const inner = wrappedBy(words);
  // It may run its command many times, and fails if one of those does.
  const within = programOf(words[0]) === "xargs" ? { success: meaning?.success } : meaning;
  const wrapped = (each: ShellCommand): ShellCommand => ({ ...each, wrappers: [words, ...(each.wrappers ?? [])] });
  if (typeof inner === "object") return commandsRun(inner, redirects, depth + 1, within).map(wrapped);
  const scripts = inner === undefined ? (isShell(words[0] ?? "") ? scriptsFed(redirects) : []) : [inner];
  if (scripts.length > 0) {
    const redirection = command.writes.length > 0 ? [{ ...command, words: [] }] : [];
    const commands = scripts.flatMap((script) => commandsIn(script, depth + 1, meaning)).map(wrapped);
    return [...redirection, ...inside(words[0] === "eval" ? [] : [Symbol()], commands)];
  }
  // A wrapper that is not in the table may still start a shell, as `docker exec app sh -c …` does.
  const shell = mayRunArguments(words) ? words.findIndex(isShell) : -1;
  return shell > 0 ? [...commandsRun(words.slice(shell), redirects, depth + 1, meaning), command] : [command];
}

/** The text that a pipe hands to a shell, as in `echo … | sh`. */
function scriptsPiped({ commands }: Pipeline): string[] {
  return commands.flatMap((command, at) => {
    const next = commands[at + 1];
    if (command.type !== "Command" || !next || !wordsOfNode(next).slice(0, 2).some(isShell)) return [];
    const [program, ...args] = wordsOfNode(command);
    return program === "echo" || program === "printf" ? args.join(" ") : scriptsFed(command.redirects);
  });
}

function commandsIn(line: string, depth: number, ofLine?: StatusMeaning): ShellCommand[] {
  if (isTooDeep(line)) return commandsGuessed(line);
  const lastFirst: ShellCommand[][] = [];
  const script = parse(line.replaceAll("\r\n", "\n"));
  const meanings = new Map<SyntaxNode, StatusMeaning | undefined>([[script, ofLine]]);
  const enclosing = new Map<SyntaxNode, readonly symbol[]>();
  const nodes: SyntaxNode[] = [script];
  for (let node = nodes.pop(); node; node = nodes.pop()) {
    if (nodes.length + lastFirst.length > MOST_NODES) return commandsGuessed(line);
    const meaning = meanings.get(node);
    // A script within the line's own is that of a substitution.
    const isSubshell = node.type === "Subshell" || (node.type === "Script" && node !== script);
    const subshells = [...(enclosing.get(node) ?? []), ...(isSubshell ? [Symbol()] : [])];
    const add = (commands: ShellCommand[]) => lastFirst.push(inside(subshells, commands));
    if (node.type === "Command") add(commandsRun(wordsOfNode(node), node.redirects, depth, meaning));
    if (node.type === "Redirected") add(commandsRun([], node.redirects, depth));
    if (node.type === "Pipeline" && depth < MOST_WRAPPERS) {
      add(scriptsPiped(node).flatMap((script) => inside([Symbol()], commandsIn(script, depth + 1))));
    }
    if (meaning) for (const [child, its] of meaningForChildren(node, meaning)) meanings.set(child, its);
    forEachChild(node, (child) => {
      nodes.push(child);
      if (subshells.length > 0) enclosing.set(child, subshells);
    });
  }
  return lastFirst
    .reverse()
    .flat()
    .filter(({ words, writes }) => words.length + writes.length > 0);
}

/** The commands that a line runs, in the order in which they end: a substitution comes before what it is part of. */
export function commandsOf(line: string): ShellCommand[] {
  return commandsIn(line, 0, OF_WHOLE_LINE);
}
