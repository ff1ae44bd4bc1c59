// The instruction files that a host may load for a project.

import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, posix, relative, resolve, sep } from "node:path";
import { messageOf } from "../../core/model/errors.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import { isPlainFile, statsOf } from "../../core/platform/disk.js";
import { readGit } from "../../core/platform/git.js";
import { isWithin } from "../../core/platform/location.js";
import { inMainCheckout, upwardFrom } from "../../core/platform/worktree.js";
import { type Folder, foldersAbove } from "../folder.js";
import { importsIn } from "./rule-text.js";
import { areAsStamped, noteStamp, type Stamps } from "./tree.js";

const OF_CODEX = ["AGENTS.md", "AGENTS.override.md"];
const OF_CLAUDE = ["CLAUDE.md", "CLAUDE.local.md"];
export const RULE_FILES = [...OF_CODEX, ...OF_CLAUDE, ".claude/CLAUDE.md"];

/** Where a file's rules hold, if not everywhere: in one folder, for some paths, or for one host. */
export type Reach = { folder?: string[]; paths?: string[]; host?: string[] };

export interface RuleSource {
  /** From the project's root. One of the person's own begins with `~`. */
  readonly name: string;
  readonly text: string;
  readonly reach: Reach;
  /** The files that bring it in with `@`, directly or not. */
  readonly importers: string[];
}

const LARGEST_FILE = 2 ** 20;
const DEEPEST_IMPORT = 5;
const RULE_FILE_PATH =
  /^(.+?)\/(?:\.claude\/rules\/.*\.md|(?:\.claude\/)?CLAUDE(?:\.local)?\.md|AGENTS(?:\.override)?\.md)$/;

export const claudeHome = (): string => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
export const codexHome = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");

const filesIn = (folder: string, names: readonly string[]): string[] => names.map((name) => join(folder, name));

export const isRuleFile = (name: string): boolean => RULE_FILE_PATH.test(`./${name}`);

/** The folders below the root that these files give rules of their own. */
export const foldersWithRules = (names: readonly string[]): string[] =>
  names
    .flatMap((name) => RULE_FILE_PATH.exec(name)?.[1] ?? [])
    .filter((folder) => !/(?:^|\/)(?:node_modules|\.claude)(?:\/|$)/.test(folder));

/** Whether the rule files are as they were read, and none has come to a folder above the files with these names. */
export function areRuleFilesAsRead(stamps: Stamps | undefined, { root }: Folder, names: readonly string[]): boolean {
  if (!stamps || !areAsStamped(stamps, true)) return false;
  return [...new Set(names.flatMap(foldersAbove))]
    .flatMap((folder) => filesIn(join(root, folder), [...RULE_FILES, ".claude/rules"]))
    .every((path) => path in stamps || !existsSync(path));
}

export async function findFoldersWithRules({ root }: Folder): Promise<string[]> {
  const args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listing = await readGit(root, [...args, "--", "*AGENTS*.md", "*CLAUDE*.md", "*.claude/rules/*"]);
  if (listing !== undefined) return foldersWithRules(listing.split("\0"));
  // With no repository, this may be a home folder, so the search is shallow.
  const options = {
    cwd: root,
    deep: 3,
    ignore: ["**/node_modules", "**/.*"],
    suppressErrors: true,
    followSymbolicLinks: false,
  };
  return foldersWithRules(await (await import("globby")).globby("*/**/{AGENTS,CLAUDE}*.md", options));
}

/** A rule file's text. It throws, with the reason, for a file from which some rules might be missed. */
function readRuleFile(path: string): string {
  if (statSync(path).size > LARGEST_FILE) throw new Error("It is larger than 1 MB.");
  const bytes = readFileSync(path);
  // English in UTF-16 is valid UTF-8 too, with a NUL beside each letter.
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("It is not UTF-8 text. Save it as UTF-8.");
  const text = new TextDecoder().decode(bytes);
  if (/^<{7} [\s\S]*^>{7} /m.test(text)) throw new Error("It holds a merge conflict.");
  return text;
}

/** The Markdown files under a folder. `note` gets each folder in which a new one would show. */
function markdownUnder(folder: string, note: (path: string) => void): string[] {
  note(folder);
  if (!statsOf(folder)?.isDirectory()) return [];
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  for (const path of paths) if (!isPlainFile(path)) note(path);
  return paths.filter((path) => path.endsWith(".md")).sort();
}

/** The globs that a file of `.claude/rules` keeps itself to. */
function pathsIn(text: string): Reach {
  const [, matter = ""] = /^---\r?\n([\s\S]*?)\n---/.exec(text) ?? [];
  const [, list = ""] = /^paths:(.*(?:\r?\n[ \t]*- .*)*)/m.exec(matter) ?? [];
  const paths = list.match(/(?:\{[^}]*\}|[^\s,"'[\]])+/g)?.filter((word) => word !== "-");
  return paths?.length ? { paths } : {};
}

/** Each file that a host loads by its place, in the project, above it, or among the person's own settings. */
function entriesOf({ root }: Folder, folders: readonly string[], note: (path: string) => void): [string, Reach][] {
  const within = (folder: string): string[] => [
    ...filesIn(folder, RULE_FILES),
    ...markdownUnder(join(folder, ".claude", "rules"), note),
  ];
  const placed = (paths: string[], reach: Reach): [string, Reach][] => paths.map((path) => [path, reach]);
  const above = [...upwardFrom(inMainCheckout(root))].slice(1);
  // Codex looks no higher than the repository.
  const inRepository = existsSync(join(root, ".git")) ? 0 : above.findIndex((up) => existsSync(join(up, ".git"))) + 1;
  const ofClaude = [join(claudeHome(), "CLAUDE.md"), ...markdownUnder(join(claudeHome(), "rules"), note)];
  return [
    ...placed(within(root), {}),
    ...folders.flatMap((folder) => placed(within(join(root, folder)), { folder: [folder] })),
    ...placed(ofClaude, { host: ["claude-code"] }),
    ...placed(filesIn(codexHome(), OF_CODEX), { host: ["codex"] }),
    ...placed(above.slice(0, inRepository).flatMap(within), {}),
    ...above.flatMap((folder) => placed(filesIn(folder, OF_CLAUDE), { host: ["claude-code"] })),
  ];
}

/**
 * The rule files and what they import. `folders` are those below the root that have their own. `unread` has a warning
 * for each file that could not be read, by name, and `stamps` are of all the places where one was looked for.
 */
export function readRuleSources(folder: Folder, folders: readonly string[]) {
  const { root } = folder;
  const [sources, unread] = [new Map<string, RuleSource>(), new Map<string, string>()];
  const stamps: Stamps = {};
  const note = (path: string): void => noteStamp(stamps, path, true);
  const nameOf = (path: string): string => {
    const isOwn = !isWithin(root, path) && isWithin(homedir(), path);
    return posix.join(isOwn ? "~" : "", relative(isOwn ? homedir() : root, path).replaceAll(sep, "/"));
  };
  const add = (path: string, reach: Reach): void => {
    note(path);
    if (sources.has(path) || !isPlainFile(path)) return;
    try {
      const text = maskCredentials(readRuleFile(path));
      sources.set(path, { name: nameOf(path), text, reach: { ...reach, ...pathsIn(text) }, importers: [] });
    } catch (error) {
      unread.set(nameOf(path), `${nameOf(path)} was not read, so its rules stay as they were. ${messageOf(error)}`);
    }
  };
  for (const [path, reach] of entriesOf(folder, folders, note)) add(path, reach);
  for (const [entry, { name, reach }] of [...sources]) {
    const depths = new Map([[entry, 0]]);
    for (const [path, depth] of depths) {
      const { text = "" } = sources.get(path) ?? {};
      if (depth === DEEPEST_IMPORT || !/(?:^|\s)@\S/.test(text)) continue;
      for (const given of importsIn(text)) {
        const imported = resolve(dirname(path), given.replace(/^~(?=\/)/, homedir()));
        note(imported);
        // A repository must not have us read any file of the person's.
        const mayRead =
          isPlainFile(imported) && (/\.md$/i.test(imported) || isWithin(realpathSync(root), realpathSync(imported)));
        if (!mayRead || depths.has(imported)) continue;
        depths.set(imported, depth + 1);
        add(imported, reach);
        sources.get(imported)?.importers.push(name);
      }
    }
  }
  return { sources: [...sources.values()], unread, stamps };
}
