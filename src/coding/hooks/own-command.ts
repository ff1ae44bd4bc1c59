// Tells a command in a host's settings that starts this program from one that only has its name among its words.
import { commandsOf, type ShellCommand } from "../calls/shell.js";
import { programOf } from "../calls/wrappers.js";

const isOurProgram = (word = ""): boolean => /^reliance(?:\.js)?$/.test(programOf(word));

/** The launcher is `sh -c SCRIPT reliance VERB`, and its script runs `reliance "$@"`. */
const isLauncher = ([shell, flag, , name, given]: readonly string[], verb: string): boolean =>
  shell === "sh" && flag === "-c" && name === "reliance" && given === verb;

function starts({ words, wrappers = [] }: ShellCommand, verb: string): boolean {
  const [program, first] = /^node(?:js)?$/.test(programOf(words[0])) ? words.slice(1) : words;
  const isLaunched = first === "$@" && wrappers.some((wrapper) => isLauncher(wrapper, verb));
  return isOurProgram(program) && (first === verb || isLaunched);
}

/** Whether a line runs `reliance VERB`, whatever else it does. */
export const runsOurs = (line: string, verb: string): boolean => commandsOf(line).some((each) => starts(each, verb));

/** Whether a line does nothing else, so that it can be replaced or removed with no loss. */
export function runsOnlyOurs(line: string, verb: string): boolean {
  const isOurs = (command: ShellCommand): boolean => {
    const [outermost] = command.wrappers ?? [];
    if (outermost && isLauncher(outermost, verb)) return true;
    return starts(command, verb) && command.writes.length === 0 && (!outermost || outermost[0] === "npx");
  };
  const commands = commandsOf(line);
  return commands.some((each) => starts(each, verb)) && commands.every(isOurs);
}
