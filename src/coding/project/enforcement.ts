import { homedir } from "node:os";
import { resolve } from "node:path";
import { outranks } from "../../core/model/authority.js";
import { isWithin } from "../../core/platform/location.js";
import type { Item, Ledger } from "../../index.js";
import { filesUsed } from "../calls/files.js";
import { listedCommands } from "../calls/irreversible.js";
import type { Folder } from "../folder.js";
import type { CodingCall } from "../session.js";
import { readGit, refspecsOf } from "./git.js";
import { forbiddenBy } from "./lifting.js";
import type { ForbiddenCommand, Prohibitions } from "./prohibitions.js";

/** A rule, and the path or command of it that a call would run into. */
export interface Breach {
  readonly rule: Item;
  /** The wording that forbids it, which a correction may have left standing in part. */
  readonly words: string;
  readonly what: string;
}

/** A rule that holds only in some scope may not hold for this call, and a model's own rule is no reason to ask a person. */
function isEnforced({ authority, force, scope }: Item): boolean {
  return (
    outranks(authority, "agent") &&
    force !== "may" &&
    Object.keys(scope).every((name) => name === "worktree" || name === "session")
  );
}

const expanded = (path: string): string => path.replace(/^(?:~|\$HOME)(?=\/)/, homedir());

async function pathChanged({ paths, exceptions }: Prohibitions, call: CodingCall, root: string) {
  if (paths.length === 0) return undefined;
  const { default: ignore } = await import("ignore");
  const covers = (patterns: readonly string[], name: string): boolean =>
    ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns).ignores(name);
  const names = [...call.edits, ...call.changes].filter((name) => !name || !covers(exceptions, name));
  const { edits, changes } = filesUsed(call);
  const absolute = [...edits, ...changes].map((path) => resolve(call.cwd, expanded(path)));
  return paths.find((path) => {
    if (/^[~/]/.test(path) && absolute.some((each) => isWithin(expanded(path), each))) return true;
    const pattern = path.startsWith(`${root}/`) ? path.slice(root.length) : path;
    const place = pattern.replace(/^\/|\/$/g, "") || pattern;
    // A command may take a whole folder, or a glob, that holds the path.
    const holds = (name: string): boolean => call.changes.includes(name) && (!name || covers([`/${name}`], place));
    return names.some((name) => holds(name) || (name && (covers([pattern], name) || covers([pattern], `${name}/`))));
  });
}

async function isRun({ entry, branches }: ForbiddenCommand, call: CodingCall): Promise<boolean> {
  // The parser has taken the wrappers off.
  if (entry === "sudo") return /(?:^|[;&|(]\s*)sudo\s/m.test(call.line ?? "");
  const commands = listedCommands([entry.replace(/^(?:sudo|npx) (?=\w)/, "")], call);
  if (!branches || commands.length === 0) return commands.length > 0;
  const targets = commands.flatMap(({ words }) => {
    const refspecs = words.includes("push") ? refspecsOf(words) : [];
    return refspecs.length > 0 ? refspecs.map((refspec) => refspec.replace(/^(?:.*:)?(?:refs\/heads\/)?/, "")) : "HEAD";
  });
  if (targets.some((target) => branches.includes(target))) return true;
  if (!targets.includes("HEAD")) return false;
  const switched = call.commands.findLast(({ words }) => words[0] === "git" && /^(?:checkout|switch)$/.test(words[1]));
  const present = switched?.words.slice(2).find((word) => !word.startsWith("-"));
  return branches.includes(present ?? (await readGit(call.cwd, ["branch", "--show-current"]))?.trim() ?? "");
}

/** The user's rules that a call would break. */
export async function breachesBy(
  ledger: Ledger,
  call: CodingCall,
  rules: readonly Item[],
  folder: Folder,
): Promise<Breach[]> {
  const breaches: Breach[] = [];
  const mayWrite = call.nature === "effect";
  const wordings = rules
    .filter(isEnforced)
    .flatMap((rule) => forbiddenBy(ledger, rule, folder).map((forbidden) => ({ rule, forbidden })));
  for (const { rule, forbidden } of wordings) {
    let what = mayWrite ? await pathChanged(forbidden, call, folder.root) : undefined;
    what &&= `changes ${what}`;
    for (const command of forbidden.commands)
      if (!what && (await isRun(command, call))) what = `runs ${nameOf(command)}`;
    if (what) breaches.push({ rule, words: forbidden.text, what });
  }
  return breaches;
}

export function nameOf({ entry, branches }: ForbiddenCommand): string {
  return entry.replace(/^\* |\*$/g, "") + (branches ? ` on ${branches.join(" or ")}` : "");
}
