/** What a command line does to the world. A `check` builds or tests, and leaves nothing that matters. */
export type ShellNature = "lookup" | "check" | "effect";

const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;
const starting = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})(?: |$)`);

const LOOKUP = starting(
  oneOf(`ls cat head tail less wc grep egrep rg ag find fd tree pwd cd echo printf which type file stat du df ps date
    whoami uname env printenv sort uniq cut tr nl diff cmp jq yq awk sed basename dirname realpath readlink test true
    false sleep export set curl column lsof sha256sum md5sum \\[ \\[\\[ for done fi`),
  `git (?:-C \\S+ |--no-pager )?${oneOf("status diff log show blame grep ls-files ls-tree rev-parse rev-list describe")}`,
  "git (?:branch|remote|tag)(?: -[avrl]+| --show-current| --list)*$",
  "git (?:stash|worktree) list",
  `(?:gh|docker|kubectl|npm|pip|brew|helm) (?:\\w+ )?${oneOf("view list ls get describe show status diff checks logs ps")}`,
  "gh api",
  "\\S+ --(?:version|help)",
);
const CHECK = starting(
  oneOf("pytest jest vitest mocha rspec tsc eslint mypy pyright flake8 golangci-lint phpunit tox"),
  `${oneOf("npm pnpm yarn bun deno go cargo make mise just mvn gradle gradlew dotnet swift ruff biome")} (?:run )?` +
    `${oneOf("test build lint check typecheck vet clippy")}(?::\\S+)?`,
  "node --(?:test|check)",
  "unittest",
);
/** Options that turn a reading program into a writing one. */
const WRITING = [
  /^sed .*(?<= )(?:-[a-zA-Z]{0,3}i|--in-place)/,
  /^find .* -(?:delete|exec(?:dir)? (?!(?:grep|wc|cat|ls|head) ))/,
  /^curl .*(?<= )(?:-[a-zA-Z]{0,4}[dFToO]|--(?:data|form|json|upload|output)|(?:-[a-zA-Z]{0,4}X|--request) ?(?!GET| ))/,
  /^gh api .*(?<= )(?:-[fF]|--(?:raw-)?field|--input|(?:-X|--method) ?(?!GET| ))/,
  /^sort .*(?<= )-o/,
  / --(?:fix|write)\b/,
];
const WRAPPER =
  /^(?:(?:\w+=\S*|sudo|time|env|xargs(?: -\S+)*|timeout \S+|npx|uv run|poetry run|python3? -m|do|then|else|if|!) )+/;
const REDIRECT = />(?!&|>| ?\/dev\/null)/;
/** A longer line is a script, and is taken to change something. */
const LONGEST_COMMAND = 10_000;

/** The simple commands in a line, with what is quoted taken out. A substitution runs even inside double quotes. */
export function commandsIn(line: string): string[] {
  const bare = line.replace(/\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*"/g, (quoted) =>
    quoted.startsWith('"') && /\$\(|`/.test(quoted) ? quoted.slice(1, -1) : quoted === "\\\n" ? " " : "_",
  );
  return bare
    .split(/\$\(|[|;\n()`]|(?<!>)&(?!>)/)
    .map((command) =>
      command
        .trim()
        .replace(/\s+/g, " ")
        .replace(WRAPPER, "")
        .replace(/^\S*\/\.?bin\/|^\.\/(?=gradlew)/, ""),
    )
    .filter((command) => command !== "" && !command.startsWith("#"));
}

/** What is not known to be harmless is an effect. */
export function shellNature(line: string): ShellNature {
  if (line.length > LONGEST_COMMAND) return "effect";
  const commands = commandsIn(line);
  const changes = (command: string): boolean =>
    REDIRECT.test(command) ||
    WRITING.some((option) => option.test(command)) ||
    !(LOOKUP.test(command) || CHECK.test(command));
  if (commands.some(changes)) return "effect";
  return commands.some((command) => CHECK.test(command)) ? "check" : "lookup";
}
