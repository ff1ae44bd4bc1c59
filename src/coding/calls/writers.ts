import { basename, join } from "node:path";
import { checkKindOf, natureOfCommand } from "./programs.js";
import type { ShellCommand } from "./shell.js";
import { programOf } from "./wrappers.js";

const CHANGES_EVERY_OPERAND = /^(?:rm|rmdir|unlink|shred|touch|truncate|tee|chmod|chown|patch)$/;
const CHANGES_LAST_OPERAND = /^(?:cp|mv|ln|install|rsync)$/;
const IN_PLACE = /^(?:-[a-zA-Z]{0,3}i|--in-place)/;

const FORMATTER = /^(?:black|isort|rustfmt|ruff format|(?:gofmt|goimports|prettier) -w|clang-format -i) /;

/** Where a `find` looks. One over the whole project goes by its filters, which cannot be followed here. */
export function placesSearched(args: readonly string[]): string[] {
  const end = args.findIndex((arg) => /^[-(!]/.test(arg));
  return args.slice(0, end < 0 ? undefined : end).filter((place) => place !== ".");
}

function changedByGit(args: readonly string[], operands: readonly string[]): readonly string[] {
  const [verb, ...paths] = operands;
  if (verb === "rm" || verb === "mv" || (verb === "restore" && !args.includes("--staged"))) return paths;
  return verb === "checkout" && args.includes("--") ? args.slice(args.indexOf("--") + 1) : [];
}

/** The paths that a well-known program writes, moves or removes, going by its arguments. */
export function changedBy([first, ...args]: readonly string[]): readonly string[] {
  const program = programOf(first);
  const operands = args.filter((arg) => /^[^-]/.test(arg));
  if (CHANGES_EVERY_OPERAND.test(program)) return operands;
  if (CHANGES_LAST_OPERAND.test(program) && operands.length > 1) {
    const [sources, target] = [operands.slice(0, -1), operands[operands.length - 1]];
    // The target may be a folder. With a dot in its name it is taken for a file.
    const targets = /[^./]\.\w+$/.test(target) ? [target] : sources.map((source) => join(target, basename(source)));
    return program === "mv" ? [...sources, ...targets] : targets;
  }
  // The first operand is the script.
  if (program === "sed" || program === "perl") return args.some((arg) => IN_PLACE.test(arg)) ? operands.slice(1) : [];
  if (program === "find") {
    const run = args.findIndex((arg) => /^-exec(?:dir)?$/.test(arg));
    const isChanging =
      args.includes("-delete") ||
      (run >= 0 && args[run + 1] !== "find" && changedBy(args.slice(run + 1)).includes("{}"));
    return isChanging ? placesSearched(args) : [];
  }
  if (program === "git") return changedByGit(args, operands);
  if (program === "dd") return args.flatMap((arg) => (arg.startsWith("of=") ? arg.slice(3) : []));
  const isFormatting =
    args.some((arg) => /^--(?:write|fix)$/.test(arg)) ||
    (FORMATTER.test([program, ...args].join(" ")) && !args.some((arg) => /^--(?:check|diff)/.test(arg)));
  // `prettier --write .` breaks no ban, since a formatter's own settings say which files it leaves alone.
  return isFormatting ? operands.filter((operand) => operand !== ".") : [];
}

/** Whether a command may write files of the agent's own. What version control puts in a file is someone else's writing. */
export function mayWrite(command: ShellCommand): boolean {
  const { words, writes } = command;
  if (writes.length > 0) return true;
  // A commit's hooks, a build and a linter often format or generate files. A change during a test run is likelier a person's.
  if (!/^(?:git|gh|reliance)$/.test(programOf(words[0])))
    return natureOfCommand(command) !== "lookup" && checkKindOf(command) !== "test";
  return words.slice(1, 4).some((word) => /^(?:mv|rm|apply|clean|commit)$/.test(word));
}

const runs =
  (opening: RegExp) =>
  ({ commands }: { commands: readonly ShellCommand[] }): boolean =>
    commands.some(({ words }) => opening.test(words.slice(0, 4).join(" ")));

/** Whether a call has git put other content into the files. */
export const bringsFiles = runs(
  /^(?:git|gh) .*\b(?:checkout|switch|pull|merge|rebase|reset|stash|restore|cherry-pick|revert|apply|am)\b/,
);

/** Whether a call takes in other people's commits. */
export const isPull = runs(/^git .*\b(?:pull|merge|rebase)\b/);
