import type { ShellCommand } from "./shell.js";
import { programOf } from "./wrappers.js";

/** What a command line does to the world. A `check` builds or tests, and leaves nothing that matters. */
export type ShellNature = "lookup" | "check" | "effect";

const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;
const starting = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})(?: |$)`);

/** The commonest commands are told by their program alone, since a large pattern takes milliseconds to compile. */
const ONLY_LOOKS = new Set(
  `ls cat head tail less wc grep egrep rg ag find fd tree pwd cd echo printf which type file stat du df ps date whoami
  uname env printenv sort uniq cut tr nl diff cmp jq yq awk sed basename dirname realpath readlink test true false sleep
  export set pushd popd curl column lsof sha256sum md5sum man bat strings od hexdump pgrep [`.split(/\s+/),
);
const LOOKUP = starting(
  `git (?:-C \\S+ |--no-pager )?${oneOf("status diff log show blame grep ls-files ls-tree rev-parse rev-list describe")}`,
  "git (?:branch|remote|tag)(?: -[avrl]+| --show-current| --list)*$",
  "git (?:stash|worktree) list",
  "git reflog(?! (?:expire|delete|drop))",
  `(?:gh|docker|kubectl|npm|pip|brew|helm) (?:\\w+ )?${oneOf("view list ls get describe show status diff checks logs ps")}`,
  "gh api",
  "command -[vV]",
  "\\S+ --(?:version|help)",
);
const CHECK = starting(
  oneOf("pytest jest vitest mocha rspec tsc eslint mypy pyright flake8 golangci-lint phpunit tox"),
  `${oneOf("npm pnpm yarn bun deno go cargo make mise just mvn gradle gradlew dotnet swift ruff biome")} (?:run )?` +
    `${oneOf("test build lint check typecheck vet clippy")}(?::\\S+)?`,
  "node --(?:test|check)",
  "unittest",
  "ty check",
);
/** By program, the options that make it write. */
const WRITING_OPTION = new Map([
  ["sed", / (?:-[a-zA-Z]{0,3}i|--in-place)/],
  ["find", / -(?:delete|exec(?:dir)? (?!(?:grep|wc|cat|ls|head) ))/],
  ["curl", / (?:-[a-zA-Z]{0,4}[dFToO]|--(?:data|form|json|upload|output)|(?:-[a-zA-Z]{0,4}X|--request) ?(?!GET| ))/],
  ["gh", /^gh api .*(?<= )(?:-[fF]|--(?:raw-)?field|--input|(?:-X|--method) ?(?!GET| ))/],
  ["sort", / -o/],
]);
const FIXES_OR_SHIPS =
  / --(?:fix|write)\b|^\S+ (?:run )?(?:test|build|lint|check):\S*(?:publish|deploy|push|upload|fix)\b/;
/** What makes the script of a text filter run a command or write a file. */
const ACTING_SCRIPT = new Map([
  ["awk", /\bsystem ?\(|\| ?getline|\bprintf?\b[^;}]{0,200}(?:>|\|) ?"|^inplace$/],
  ["sed", /(?:^|[;\d$/]|\/g) ?w [^/]*$|^(?:.{0,200}\/g?)?w \//],
]);
/** Programs whose arguments are files or text, and never a command to run. */
const RUNS_NO_ARGUMENT = starting(
  oneOf("cp mv rm ln mkdir touch chmod chown tee tar sed curl gh vi vim nano code shellcheck"),
  "git(?! .*(?:foreach|bisect run))",
);

/** As the patterns above read it. A quoted text is blanked, so that it cannot pass for an option. */
function asOneLine([program = "", ...args]: readonly string[]): string {
  const name = /\/\.?bin\/[^/]+$|^\.\/gradlew$/.test(program) ? programOf(program) : program;
  return [name, ...args].map((word) => (/\s/.test(word) ? "_" : word)).join(" ");
}

/** What is not known to be harmless is an effect. */
function readNature(words: readonly string[]): ShellNature {
  const text = asOneLine(words);
  const acting = ACTING_SCRIPT.get(programOf(words[0] ?? ""));
  if (acting && words.some((word) => acting.test(word.slice(0, 2000)))) return "effect";
  const [name] = text.split(" ", 1);
  if (WRITING_OPTION.get(name)?.test(text) || FIXES_OR_SHIPS.test(text)) return "effect";
  if (ONLY_LOOKS.has(name)) return "lookup";
  return CHECK.test(text) ? "check" : LOOKUP.test(text) ? "lookup" : "effect";
}

/** A hook asks this of each command many times over. */
const natures = new WeakMap<readonly string[], ShellNature>();

/** What a program does itself, wherever its output is sent. */
export function natureOfWords(words: readonly string[]): ShellNature {
  const nature = natures.get(words) ?? readNature(words);
  natures.set(words, nature);
  return nature;
}

export const natureOfCommand = ({ words, writes }: ShellCommand): ShellNature =>
  writes.length > 0 ? "effect" : natureOfWords(words);

/** Whether the program could be a wrapper that we do not know. */
export function mayRunArguments(words: readonly string[]): boolean {
  return natureOfWords(words) === "effect" && !RUNS_NO_ARGUMENT.test(asOneLine(words));
}

export type CheckKind = "test" | "build" | "lint";

const TEST_RUNNER = /^(?:pytest|jest|vitest|mocha|ava|rspec|phpunit|tox|nox|ctest|unittest|bats)$/;
const RUNS_TARGETS = starting(
  oneOf(`npm pnpm yarn bun deno node tsx python3? go cargo make mise just task rake rails mix mvnw? gradlew? dotnet swift
    zig bazel nx turbo sh bash php playwright flutter dart manage\\.py`),
);
/** A script, a target or a file of tests: `test:unit`, `run_tests.sh`, `cart.test.js`. */
const TESTS = /^(?:--|.*:|run[-_]|.*\.)?(?:tests?|nextest)(?:[:_-].*|\.\w+)?$/;

/** Which kind of check a command is, if it is one. Tests go by many runners, so there a target's name is enough. */
export function checkKindOf({ words }: ShellCommand): CheckKind | undefined {
  const isCheck = natureOfWords(words) === "check";
  if (!isCheck && !mayRunArguments(words)) return undefined;
  const names = words.slice(0, 6).map((word) => programOf(word));
  if (names.some((name) => /^(?:install|add|i|remove|uninstall|create|new|init|--write|--fix)$/.test(name)))
    return undefined;
  // `eslint test` and `prettier test` only have a folder of that name.
  if (
    names
      .slice(0, RUNS_TARGETS.test(names[0]) ? undefined : 1)
      .some((name) => TEST_RUNNER.test(name) || TESTS.test(name))
  )
    return "test";
  return isCheck ? (names.some((name) => name.startsWith("build")) ? "build" : "lint") : undefined;
}

/** The arguments of a `git push` that say what is pushed where. With none, it is the present branch. */
export function refspecsOf(words: readonly string[]): string[] {
  const args = words.slice(words.indexOf("push") + 1);
  const operands = args.filter((arg, at) => !arg.startsWith("-") && !/^(?:-o|--push-option)$/.test(args[at - 1]));
  return operands.slice(1).map((refspec) => refspec.replace(/^\+/, ""));
}
