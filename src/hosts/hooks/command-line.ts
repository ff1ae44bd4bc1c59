import { basename } from "node:path";
import { commandsIn } from "../../session/calls/shell.js";

const HEREDOC = /(?<!<)<<-? ?(?:'([\w-]+)'|"([\w-]+)"|\\?([A-Za-z_][\w-]*))/;
const QUOTED = /(?<=^|\s)#.*|\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*"/g;
const SHELL = /^(?:ba|z|da|k)?sh$/;
/** Words before a command that `commandsIn` leaves, and that only say how to run it. */
const PREFIX = /^(?:\{|-.*|\w+=.*|command|exec|nohup|nice|sudo|env|while|until|elif)$/;
const DEEPEST_SHELL = 4;
const MASK = 0xf700;

/** A here-document is text, such as a commit message, unless a shell reads it. */
function withoutHeredocs(script: string): string {
  let end: string | undefined;
  const isCode = (line: string): boolean => {
    if (end !== undefined) {
      if (line.trim() === end) end = undefined;
      return false;
    }
    if (!/\b(?:ba|z)?sh (?:-\w+ )?<</.test(line)) end = HEREDOC.exec(line)?.slice(1).find(Boolean);
    return true;
  };
  return script.split("\n").filter(isCode).join("\n");
}

/** Hides what is quoted among private-use characters, where splitting neither drops it nor takes it for syntax. */
function masked(quoted: string): string {
  if (quoted[0] === "#") return "";
  if (quoted === "\\\n") return " ";
  if (quoted[0] === '"' && /(?<!\\)(?:\$\(|`)/.test(quoted)) return quoted;
  const text = quoted[0] === "'" ? quoted.slice(1, -1) : quoted.replace(/\\([\s\S])|"/g, "$1");
  return text.replace(/[\s!-,;<>\\`{|}]/g, (c) => (c < "\x80" ? String.fromCharCode(MASK + c.charCodeAt(0)) : c));
}

const unmasked = (word: string): string =>
  word.replace(/[\uf700-\uf77f]/g, (c) => String.fromCharCode(c.charCodeAt(0) - MASK));

/** The words of each simple command that a line runs, in order, through `sh -c` and `eval`. */
export function commandsOf(line: string, depth = 0): string[][] {
  return commandsIn(withoutHeredocs(line).replace(QUOTED, masked)).flatMap((command) => {
    const all = command.split(" ").map(unmasked);
    const start = all.findIndex((word) => !PREFIX.test(word));
    if (start < 0) return [];
    const words = [basename(all[start]), ...all.slice(start + 1)];
    const flag = SHELL.test(words[0]) ? words.findIndex((word) => /^-[a-z]{0,3}c$/.test(word)) : -1;
    const inner = words[0] === "eval" ? words.slice(1).join(" ") : flag > 0 ? words[flag + 1] : undefined;
    return inner && depth < DEEPEST_SHELL ? commandsOf(inner, depth + 1) : [words];
  });
}
