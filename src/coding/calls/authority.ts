// A model could pass for the person through its shell, by running `reliance` as them.
import { AGENTS_MARKS } from "../../core/platform/shell.js";
import type { ParsedCall } from "./action.js";
import { mayRunArguments } from "./programs.js";
import { programOf } from "./wrappers.js";

const OUR_PROGRAM = /^reliance(?:-graph)?(?:\.js|@\S+)?$/;
/** These lose work, or reach past the ledger's own check of authority. The server holds the person's handle. */
const PERSONS_VERBS = ["delete", "forget", "salvage", "rewind", "mcp"];
const PERSONS_FLAGS = new Map([
  ["init", "--undo"],
  ["checkpoint", "--drop"],
]);
const TAKES_VALUE = /^--(?:db|name|as|seen|allow-origin|reason|text)$/;
/** A command that names the program more often than this is asked about unread, which keeps time linear. */
const MOST_MENTIONS = 20;
const CLEARS_MARK = new RegExp(
  String.raw`\bRELIANCE_AS\b(?!=["']?(?:agent|tool)\b)|\b(?:${AGENTS_MARKS.join("|")})\b|\benv +(?:-i?|--ignore-environment) |\b(?:sudo|doas) `,
);

/** Whether `reliance`, given these arguments, would do what only the person may. */
function isForPerson(args: readonly string[]): boolean {
  const own = args.filter((_, at) => !TAKES_VALUE.test(args[at - 1]));
  const verb = own.find((arg) => !arg.startsWith("-")) ?? "";
  // What follows `--` may be another program's.
  const flags = own.slice(0, own.includes("--") ? own.lastIndexOf("--") : undefined).map((arg) => arg.split("=")[0]);
  if (flags.includes("--help") || (["rewind", "forget"].includes(verb) && flags.includes("--dry-run"))) return false;
  const raises = /(?:^| )--as[ =](?!agent\b|tool\b)/.test(args.map((arg) => arg.replaceAll(" ", "_")).join(" "));
  return raises || PERSONS_VERBS.includes(verb) || own.some((arg) => arg.split("=")[0] === PERSONS_FLAGS.get(verb));
}

/** Whether a command line would have `reliance`, or an agent that it starts, act as the person. */
export function claimsAuthority({ commands, line = "" }: ParsedCall): boolean {
  const runners = commands.filter(({ words }) => mayRunArguments(words));
  const clearsMark = runners.length > 0 && CLEARS_MARK.test(line);
  return runners.some(({ words }) => {
    if (clearsMark && /^(?:claude|codex)$/.test(programOf(words[0]))) return true;
    // It may be named twice, as in `reliance run -- reliance delete`.
    const mentions = words.flatMap((word, at) => (OUR_PROGRAM.test(programOf(word)) ? at : []));
    return mentions.length > MOST_MENTIONS || mentions.some((at) => clearsMark || isForPerson(words.slice(at + 1)));
  });
}
