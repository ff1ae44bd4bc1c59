import type { HostAction } from "./action.js";
import { mayRunArguments } from "./programs.js";
import type { ShellCommand } from "./shell.js";
import { programOf } from "./wrappers.js";

/** Each entry is the first words of a command, or the name of a tool. A `*` ends a prefix. */
export const IRREVERSIBLE: readonly string[] = [
  "git push",
  "git subtree push",
  ...["npm", "pnpm", "yarn", "yarn npm", "bun", "cargo", "poetry", "uv"].map((tool) => `${tool} publish`),
  "yarn workspace * publish",
  "npm unpublish",
  "twine upload",
  "gem push",
  ...["push", "image push", "compose push", "buildx build --push"].map((verb) => `docker ${verb}`),
  "gh pr merge",
  "gh release create",
  "gh release delete",
  "kubectl apply",
  "kubectl delete",
  "terraform apply",
  "terraform destroy",
];
const REHEARSAL = /^--(?:help|dry-run(?:=(?:true|client|server))?)$/;
const SHORT_OPTIONS = new Map([
  ["--force", "f"],
  ["--recursive", "r"],
]);
/** How many words a wrapper that we do not know may put before the command that it runs. */
const LONGEST_WRAPPER = 64;
const LONGEST_COMMAND = 256;

const fits = (pattern: string, word: string): boolean =>
  pattern.endsWith("*") ? word.startsWith(pattern.slice(0, -1)) : word === pattern;

/** `-f` may stand for `--force`, and may be written together with other letters. */
function isOption(option: string, arg: string): boolean {
  const letter = /^-\w$/.test(option) ? option[1] : SHORT_OPTIONS.get(option);
  if (letter && /^-[a-zA-Z]+$/.test(arg) && arg.includes(letter)) return true;
  return fits(option, arg) || arg.startsWith(`${option}=`) || SHORT_OPTIONS.get(arg) === option.slice(1);
}

/** Options may come between an entry's words: `git -C app push` is a push, and `git stash push` is not. */
function hasArguments([, ...rest]: readonly string[], [, ...args]: readonly string[]): boolean {
  const options = rest.flatMap((word) =>
    /^-[a-zA-Z]{2,3}$/.test(word) ? Array.from(word.slice(1), (each) => `-${each}`) : word.startsWith("-") ? word : [],
  );
  const words = rest.filter((word) => !word.startsWith("-"));
  let matched = 0;
  for (let at = 0; at < args.length && matched < words.length; at++) {
    if (fits(words[matched], args[at])) matched++;
    else if (!/^[-+]/.test(args[at]) && !/^-[^=]*$/.test(args[at - 1] ?? "")) return false;
  }
  return matched === words.length && options.every((option) => args.some((arg) => isOption(option, arg)));
}

function isRehearsal(words: readonly string[]): boolean {
  const isPush = programOf(words[0]) === "git" && words.includes("push");
  if (words.includes("--no-dry-run")) return false;
  return words.some((word) => REHEARSAL.test(word) || (word === "-n" && isPush));
}

/** The commands that these words could come to. An unknown wrapper may take its command as words or as one text. */
function readingsOf(words: readonly string[]): (readonly string[])[] {
  if (!mayRunArguments(words)) return [words];
  const head = words.slice(0, LONGEST_WRAPPER + LONGEST_COMMAND);
  return head.slice(0, LONGEST_WRAPPER).map((word, at) => {
    // A text after an option is more likely a message.
    const isScript = at > 0 && /\s/.test(word) && !/^--?\w/.test(words[at - 1]);
    return isScript ? word.trim().split(/\s+/, LONGEST_COMMAND) : at === 0 ? words : head.slice(at);
  });
}

/** The commands of a call that are on a list. An unknown program before a listed command counts as running it. */
export function listedCommands(list: readonly string[], { commands }: Pick<HostAction, "commands">): ShellCommand[] {
  const patterns = list.map((entry) => {
    const [program, ...args] = entry.normalize().split(/\s+/);
    return [programOf(program), ...args];
  });
  const isListed = (words: readonly string[]): boolean => {
    const program = programOf(words[0]);
    // A variable may hold any program.
    const isProgram = ([first, ...rest]: string[]): boolean =>
      fits(first, program) || (program[0] === "$" && rest.length > 0);
    return patterns.some((pattern) => isProgram(pattern) && hasArguments(pattern, words)) && !isRehearsal(words);
  };
  return commands.filter(({ words }) => readingsOf(words.map((word) => word.normalize())).some(isListed));
}

export function isIrreversible(list: readonly string[], action: Pick<HostAction, "name" | "commands">): boolean {
  return list.some((entry) => fits(entry, action.name)) || listedCommands(list, action).length > 0;
}
