import type { ParsedCall } from "./action.js";
import { mayRunArguments } from "./programs.js";
import type { ShellCommand } from "./shell.js";
import { programOf } from "./wrappers.js";

const each = (programs: string, ...verbs: string[]): string[] =>
  programs.split(" ").flatMap((program) => verbs.map((verb) => `${program} ${verb}`));

/** Each entry is the first words of a command, or the name of a tool. A `*` ends a prefix. */
export const IRREVERSIBLE: readonly string[] = [
  "git push",
  "git subtree push",
  ...each("npm pnpm yarn bun cargo poetry uv", "publish"),
  "yarn npm publish",
  "yarn workspace * publish",
  "npm unpublish",
  "twine upload",
  "gem push",
  ...each("docker", "push", "image push", "compose push", "buildx build --push"),
  ...each("gh", "pr create", "pr merge", "release create", "release delete"),
  ...each("glab", "mr create", "mr merge"),
  // Deploys.
  ...each("kubectl", "apply", "delete"),
  ...each("helm", "install", "upgrade", "uninstall", "rollback"),
  ...each("terraform tofu", "apply", "destroy"),
  ...each("pulumi", "up", "destroy"),
  ...each("cdk", "deploy", "destroy"),
  ...each("vercel netlify fly flyctl wrangler firebase serverless sls sam kamal make", "deploy"),
  ...each("npm pnpm yarn bun", "run deploy"),
  ...each("gcloud", "app deploy", "run deploy", "functions deploy"),
  "vercel --prod",
  "wrangler pages deploy",
  "railway up",
  "aws cloudformation deploy",
  // Migrations.
  ...each("prisma", "migrate deploy", "migrate reset", "db push"),
  ...each("drizzle-kit", "migrate", "push"),
  ...each("rails rake sequelize sequelize-cli", "db:migrate", "db:rollback"),
  ...each("alembic", "upgrade", "downgrade"),
  ...each("manage.py django-admin artisan flyway", "migrate"),
  "knex migrate:latest",
  "typeorm migration:run",
  "liquibase update",
  "supabase db push",
  "mix ecto.migrate",
  "dotnet ef database update",
];
const REHEARSAL = /^--(?:help|plan|sql|pretend|dry-run(?:=(?:true|client|server))?)$/;
const SHORT_OPTIONS = new Map([
  ["--force", "f"],
  ["--recursive", "r"],
  ["--all", "A"],
]);
const SHORT_VERBS = new Map([
  ["t", "test"],
  ["i", "install"],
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
    /^-[a-zA-Z]{2,3}$/.test(word)
      ? Array.from(word.slice(1), (letter) => `-${letter}`)
      : word.startsWith("-")
        ? word
        : [],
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

/** One spelling for a command that has several: `pip3` is `pip`, and `npm t` is `npm run test`. */
export function usualSpelling([first, ...args]: readonly string[]): string[] {
  const program = programOf(first).replace(/^(pip|python)3[\d.]*$|(?<=\w)@[\w.^~-]+$/, "$1");
  const [verb, ...rest] = args;
  if (program === "git" && args.includes("push") && args.some((arg) => arg[0] === "+")) args.push("--force");
  if (program === "git" && verb === "commit" && args.includes("-n")) args.push("--no-verify");
  if (!/^(?:npm|pnpm|yarn|bun)$/.test(program) || verb === undefined) return [program, ...args];
  const script = args.findIndex((arg, at) => /^run(?:-script)?$/.test(arg) && at < args.length - 1);
  return [program, ...(script >= 0 ? args.toSpliced(script, 1) : [SHORT_VERBS.get(verb) ?? verb, ...rest])];
}

/** The commands of a call that are on a list. An unknown program before a listed command counts as running it. */
export function listedCommands(list: readonly string[], { commands }: Pick<ParsedCall, "commands">): ShellCommand[] {
  if (commands.length === 0) return [];
  const patterns = list.map((entry) => usualSpelling(entry.normalize().trim().split(/\s+/)));
  const byProgram = new Map<string, string[][]>();
  const isListed = (given: readonly string[], isGuess: boolean): boolean => {
    const words = usualSpelling(given.map((word) => word.normalize()));
    const [program] = words;
    // A variable may hold any program.
    const own =
      byProgram.get(program) ??
      patterns.filter((each) => fits(each[0], program) || (program[0] === "$" && each.length > 1));
    byProgram.set(program, own);
    // A lone word among arguments, as in `uv add pip`, is more likely a name than a program.
    const isName = isGuess && given.length === 1 && !given[0].includes("/");
    return (
      own.some((pattern) => !(isName && pattern.length === 1) && hasArguments(pattern, words)) && !isRehearsal(words)
    );
  };
  return commands.filter(
    ({ words, wrappers = [] }) =>
      readingsOf(words).some((reading, at) => isListed(reading, at > 0)) ||
      wrappers.some((wrapper) => isListed(wrapper, false)),
  );
}

export function isIrreversible(list: readonly string[], action: Pick<ParsedCall, "name" | "commands">): boolean {
  return list.some((entry) => fits(entry, action.name)) || listedCommands(list, action).length > 0;
}
