import { fromPowerShell, windowsProgram } from "./powershell.js";

/** How a program that only runs another command takes its own arguments. */
interface Wrapper {
  /** Its options that take a value in the next word. */
  readonly valued?: string;
  /** How many operands of its own come before the command. */
  readonly operands?: number;
  /** Its options whose value is a command line. */
  readonly script?: RegExp;
  /** It joins the remaining words, and gives them to a shell. */
  readonly joins?: boolean;
}

const DASH_C = /^(?:-[a-z]{0,4}c|--command)$/;
const SHELL: Wrapper = { valued: "-o -O +o +O --rcfile", script: DASH_C };
const SHELLS = ["sh", "bash", "zsh", "dash", "ksh", "fish"];
const PLAIN = ["builtin", "command", "nohup", "setsid", "chronic", "unbuffer", "bunx", "pnpm exec", "poetry run"];

const WRAPPERS = new Map<string, Wrapper>([
  ...SHELLS.map((name) => [name, SHELL] as const),
  ...[...PLAIN, "bundle exec", "python -m", "python3 -m"].map((name) => [name, {}] as const),
  ["doas", { valued: "-u -C" }],
  ["env", { valued: "-u -C --unset --chdir", script: /^(?:-S|--split-string)$/ }],
  ["eval", { joins: true }],
  ["exec", { valued: "-a" }],
  ["flock", { valued: "-w -E --timeout", operands: 1, script: DASH_C }],
  ["ionice", { valued: "-c -n" }],
  ["nice", { valued: "-n --adjustment" }],
  ["nix-shell", { valued: "-p -A -I", operands: 64, script: /^--(?:run|command)$/ }],
  ["npx", { valued: "-p --package", script: /^(?:-c|--call)$/ }],
  ["ssh", { valued: "-b -c -D -E -F -i -J -L -l -o -p -R -S", operands: 1, joins: true }],
  ["stdbuf", { valued: "-i -o -e" }],
  ["su", { valued: "-s -g", operands: 1, script: DASH_C }],
  ["sudo", { valued: "-u -g -C -D -h -p -R -T -U --user --group --chdir" }],
  ["time", { valued: "-f -o" }],
  ["timeout", { valued: "-k -s --kill-after --signal", operands: 1 }],
  ["uv run", { valued: "-p --python --with --project --group --extra" }],
  ["watch", { valued: "-n --interval", joins: true }],
  ["xargs", { valued: "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter" }],
]);

/** A program by its name alone, however its path was written. */
export const programOf = (word = ""): string => windowsProgram(word.slice(word.lastIndexOf("/") + 1));

export const isShell = (word: string): boolean => SHELLS.includes(programOf(word));

/** What a wrapper runs, as words or as a command line. Any other command gives `undefined`. */
export function wrappedBy(words: readonly string[]): readonly string[] | string | undefined {
  const program = programOf(words[0]);
  const script = /^(?:pwsh|powershell|cmd)$/.test(program)
    ? words.findIndex((word) => /^[-/]c(?:ommand)?$/i.test(word))
    : -1;
  if (script > 0) return fromPowerShell(words.slice(script + 1).join(" "));
  const pair = WRAPPERS.get(`${program} ${words[1]}`);
  const wrapper = pair ?? WRAPPERS.get(program);
  // `command -v git` only says where git is.
  if (!wrapper || (program === "command" && /^-[vV]$/.test(words[1]))) return undefined;
  const valued = wrapper.valued?.split(" ") ?? [];
  let { operands = 0, joins } = wrapper;
  for (let at = pair ? 2 : 1; at < words.length; at++) {
    const word = words[at];
    if (wrapper.script?.test(word)) return words[words[at + 1] === "--" ? at + 2 : at + 1];
    if (valued.includes(word) || (wrapper === SHELL && /^-[a-z]+o$/.test(word))) at++;
    else if (word.startsWith("-") || (!joins && /^\w+=/.test(word)) || operands-- > 0) continue;
    // What a shell is given without `-c` is a file, which may hold anything.
    else if (wrapper === SHELL) return undefined;
    else return joins ? words.slice(at).join(" ") : words.slice(at);
  }
  return undefined;
}
