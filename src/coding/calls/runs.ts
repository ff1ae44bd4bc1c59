// Which checks a command line runs, and which other runs the result of one speaks for.
import { resolve } from "node:path";
import { maskCredentials } from "../../core/platform/credentials.js";
import { type Folder, namesIn } from "../folder.js";
import { shellWord } from "../invocation.js";
import { foldersOf } from "./files.js";
import { usualSpelling } from "./irreversible.js";
import { type CheckKind, checkKindOf } from "./programs.js";
import type { ShellCommand } from "./shell.js";
import type { StatusMeaning } from "./status.js";

/** A test, build or lint run in a command line. */
export interface LineCheck {
  readonly kind: CheckKind;
  /** Its place among the line's commands. */
  readonly at: number;
  /** What runs it from the top of the project. */
  readonly command: string;
  /** The same in one spelling, so that `npm run test --silent` is `npm test`. */
  readonly key: string;
  readonly meaning?: StatusMeaning;
}

const LONGEST_KEY = 2000;
/** These wrappers change neither what is run nor where. */
const IDLE_WRAPPER = /sh$|^time(?:out)?$/;
/** These options change only what is printed, or how soon a failure ends the run. */
const IDLE_OPTION = /^(?:-[qxs]+|--(?:quiet|silent|verbose)?)$/;
/** To others, such as `jest`, `-v` asks for the version, and runs nothing. */
const VERBOSE_BY_V = /(?:^|\/)(?:pytest|unittest|go|cargo)$/;
/** Files and tests by name. Any other argument may add to a run, as `--workspaces` and `./...` do. */
const NARROWING = /^(?: (?:(?:-k|-t|--grep) (?:'[^']*'|[^\s']+)|(?!-)\S*\w\.\w+(?::\S+)?))*$/;

/** Whether a run does all that another does, by their keys: `pytest` does all of `pytest test_a.py`. */
export const coversRun = (whole: string, part: string): boolean =>
  part.startsWith(whole) && NARROWING.test(part.slice(whole.length));

/** `cwd` is where the line began. */
export function checksIn(commands: readonly ShellCommand[], cwd: string, folder: Folder): LineCheck[] {
  const places = foldersOf(commands);
  return commands.flatMap((command, at) => {
    const [{ words, wrappers, meaning }, kind, place = "."] = [command, checkKindOf(command), places[at]];
    if (!kind) return [];
    const [where = resolve(cwd, place)] = namesIn(folder, cwd, [place]);
    const spelt = (all: readonly string[]): string =>
      maskCredentials((where && `cd ${shellWord(where)} && `) + all.map(shellWord).join(" ")).slice(0, LONGEST_KEY);
    const given = wrappers?.findLast(([program]) => !IDLE_WRAPPER.test(program)) ?? words;
    const isIdle = (word: string): boolean =>
      IDLE_OPTION.test(VERBOSE_BY_V.test(words[0]) ? word.replace(/^-[qxs]*v[qvxs]*$/, "-q") : word);
    const args = usualSpelling(given)
      .slice(1)
      .filter((word) => !isIdle(word));
    return { kind, at, command: spelt(given), key: spelt([given[0], ...args]), meaning };
  });
}
