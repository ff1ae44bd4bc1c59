import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../model/errors.js";
import { parse } from "../../model/parse.js";
import type { Call } from "./call.js";

const LIST_FILE = join(".reliance", "hooks.json");

const DEFAULTS = [
  "git push",
  ...["npm", "pnpm", "yarn", "yarn npm", "bun", "cargo", "poetry", "uv"].map((tool) => `${tool} publish`),
  "npm unpublish",
  "twine upload",
  "gem push",
  "docker push",
  "gh pr merge",
  "gh release create",
  "gh release delete",
  "kubectl apply",
  "kubectl delete",
  "terraform apply",
  "terraform destroy",
];
const REHEARSAL = /^--(?:help|dry-run(?:=(?:true|client|server))?)$/;

const settings = z.strictObject({ irreversible: z.array(z.string().trim().min(1)).default([]) });

/** The defaults, as the project amends them. A list that cannot be read leaves the defaults in force. */
export function listed(root: string): { entries: readonly string[]; warning?: string } {
  const file = join(root, LIST_FILE);
  if (!existsSync(file)) return { entries: DEFAULTS };
  try {
    const { irreversible } = parse(settings, JSON.parse(new TextDecoder().decode(readFileSync(file))), "it");
    const isKept = (entry: string): boolean => !entry.startsWith("!") && !irreversible.includes(`!${entry}`);
    return { entries: [...DEFAULTS, ...irreversible].filter(isKept) };
  } catch (error) {
    const warning = `reliance: ${LIST_FILE} cannot be read, so only the default list applies. ${messageOf(error)}`;
    return { entries: DEFAULTS, warning };
  }
}

const fits = (pattern: string, word: string): boolean =>
  pattern.endsWith("*") ? word.startsWith(pattern.slice(0, -1)) : word === pattern;

/** Options may come between an entry's words: `git -C app push` is a push, and `git stash push` is not. */
function hasArguments([, ...rest]: readonly string[], [, ...args]: readonly string[]): boolean {
  const options = rest.filter((word) => word.startsWith("-"));
  const words = rest.filter((word) => !word.startsWith("-"));
  let matched = 0;
  for (let at = 0; at < args.length && matched < words.length; at++) {
    if (fits(words[matched], args[at])) matched++;
    else if (!args[at].startsWith("-") && !/^-[^=]*$/.test(args[at - 1] ?? "")) return false;
  }
  return matched === words.length && options.every((option) => args.some((arg) => fits(option, arg)));
}

function isRehearsal(words: readonly string[]): boolean {
  return words.some((word) => REHEARSAL.test(word) || (word === "-n" && words[0] === "git" && words.includes("push")));
}

/** The commands of a call that are on the list. */
export function listedCommands(entries: readonly string[], { commands }: Call): Call["commands"] {
  const patterns = entries.map((entry) =>
    entry
      .normalize()
      .replace(/^\S*\//, "")
      .split(/\s+/),
  );
  const runs = (words: readonly string[]): boolean =>
    patterns.some((pattern) => fits(pattern[0], words[0]) && hasArguments(pattern, words));
  return commands.filter((words) => runs(words.map((word) => word.normalize())) && !isRehearsal(words));
}

export function isIrreversible(entries: readonly string[], tool: string, call: Call): boolean {
  return entries.some((entry) => fits(entry, tool)) || listedCommands(entries, call).length > 0;
}
