// The one way in which the hooks learn which files have changed: git says which may have, and their times say when.

import { createHash } from "node:crypto";
import { lstatSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifPossible, statsOf } from "../../core/platform/disk.js";
import { readGit } from "../../core/platform/git.js";
import { withoutSideEnding } from "../../core/platform/location.js";
import { findUpward } from "../../core/platform/place.js";
import { type Folder, namesIn } from "../folder.js";

/** A file system's clock moves in ticks, so it may stamp a write as this much earlier than it was. */
export const TICK_MS = 10;
const LARGEST_READ = 2 ** 22;

/** Output that is kept for reading is no work of the agent's. */
export const isScratch = (name: string): boolean =>
  /\.(?:log|out|tmp|bak|pid)$|(?:^|\/)(?:node_modules|\.git|__pycache__)\//.test(name);

export const isDocument = (name: string): boolean =>
  /\.(?:mdx?|rst|adoc)$|^(?!.*(?:requirements|CMakeLists)).*\.txt$/i.test(name);

/** Whether a test run may rest on a file. */
export const isCode = (name: string): boolean => !isDocument(name) && !isScratch(name);

/** A file's text, unless it is missing, unreadable or too large to be worth reading. */
export function textOfFile(path: string, mostBytes = LARGEST_READ): string | undefined {
  const stats = statsOf(path);
  return stats?.isFile() && stats.size <= mostBytes ? ifPossible(() => readFileSync(path, "utf8")) : undefined;
}

/**
 * A text that is another after any write to the file. One written a moment ago has none: a second write might not show.
 * A folder's stays the same, unless it is wanted `withEntries`.
 */
export function stampOf(path: string, withEntries = false): string | undefined {
  const stats = statsOf(path);
  if (!stats) return "nothing";
  if (!stats.isFile() && !withEntries) return "no file";
  // Some file systems keep time in steps of a second or two.
  const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 2 * TICK_MS;
  return stats.ctimeMs < Date.now() - tickMs ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
}

export const hasStamp = ({ root }: Folder, { name, stamp }: { name: string; stamp?: string }): boolean =>
  stamp !== undefined && stamp === stampOf(`${root}/${name}`);

/** By path, the stamps of the files that something was worked out from. No stamp matches a `null`. */
export type Stamps = Record<string, string | null>;

/** Stamps a path, before it is read: a write during the reading then shows the next time. */
export function noteStamp(stamps: Stamps, path: string, withEntries = false): void {
  if (!(path in stamps)) stamps[path] = stampOf(path, withEntries) ?? null;
}

export const areAsStamped = (stamps: Stamps, withEntries = false): boolean =>
  Object.entries(stamps).every(([path, stamp]) => stamp === stampOf(path, withEntries));

/** In Python and YAML, a line's indentation is its meaning, unless it stands inside brackets. */
function withIndentation(text: string): string {
  let depth = 0;
  const lines = text.split("\n").map((line) => {
    const indent = depth === 0 ? /^[ \t]*(?=\S)/.exec(line)?.[0].length : undefined;
    depth = Math.max(0, depth + line.split(/[([{]/).length - line.split(/[)\]}]/).length);
    return indent === undefined ? line : `${indent}>${line}`;
  });
  return lines.join("\n");
}

/** Layout does not count, since an editor or a host's hook may format a file at any time. */
function digestOfText(name: string, text: string): string {
  const content = /\.(?:pyi?|ya?ml)$/.test(name) ? withIndentation(text) : text;
  return createHash("sha256")
    .update(content.replace(/[\s"';]+|,(?=\s*[)\]}])/g, ""))
    .digest("hex")
    .slice(0, 16);
}

/** Of a file's content, or null if it is gone. */
export function digestOf({ root }: Folder, name: string): string | null {
  const stats = statsOf(join(root, name));
  if (!stats?.isFile()) return null;
  return digestOfText(name, textOfFile(join(root, name)) ?? `${stats.size}:${stats.mtimeMs}`);
}

/** The lines that a file has lost and gained since it had a digest, if git still has that content at hand. */
export async function linesChanged(
  { root }: Folder,
  name: string,
  digest: string,
): Promise<[string, string] | undefined> {
  for (const commit of ["HEAD", "ORIG_HEAD", "HEAD@{1}"]) {
    const earlier = await readGit(root, ["cat-file", "blob", `${commit}:./${name}`]);
    if (earlier === undefined || digestOfText(name, earlier) !== digest) continue;
    const [was, now] = [earlier, textOfFile(join(root, name)) ?? ""].map(
      (text) => new Set(text.split("\n").map((line) => line.trim())),
    );
    const only = (own: Set<string>, other: Set<string>): string =>
      [...own].filter((line) => !other.has(line)).join("\n");
    return [only(was, now), only(now, was)];
  }
  return undefined;
}

/** Whether a file may have been written, moved or removed since a time. */
export function isTouchedSince({ root }: Folder, name: string, sinceMs: number): boolean {
  const isLater = (timeMs: number): boolean => timeMs >= sinceMs - TICK_MS;
  let isFound = false;
  for (let path = name; ; path = dirname(path)) {
    const stats = statsOf(join(root, path), path === name ? statSync : lstatSync);
    // A removal shows in the folder above. A folder's move changes its own ctime, and no other time.
    if (stats && isLater(stats.ctimeMs) && (!isFound || !isLater(stats.mtimeMs))) return true;
    isFound ||= stats !== undefined;
    if (path === ".") return false;
  }
}

/** The project's files among those that git lists, each from the top of its worktree and after `skipped` characters. */
async function listedBy(folder: Folder, args: readonly string[], skipped = 0): Promise<string[]> {
  const git = findUpward(".git", folder.root);
  const entries = (git && (await readGit(folder.root, args)))?.split("\0") ?? [];
  const paths = entries.map((entry) => entry.slice(skipped)).filter((path) => path && !isScratch(path));
  const top = dirname(git ?? ".");
  // Outside `.reliance`, git does not ignore the ledger, which changes at each hook.
  const isLedger = (path: string): boolean => withoutSideEnding(join(top, path)) === folder.ledgerFile;
  return namesIn(
    folder,
    top,
    paths.filter((path) => !isLedger(path)),
  );
}

/** The files that differ from the last commit. */
export const uncommittedIn = (folder: Folder): Promise<string[]> =>
  listedBy(folder, ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules", "--", "."], 3);

/** Git's log of where HEAD has been counts whole seconds. */
const justBefore = (timeMs: number): string => `@${Math.floor(timeMs / 1000) - 1} +0000`;
const NAMES = ["--name-only", "--no-renames", "--no-relative", "-z"];

/** The files that differ from the last commit, or that were committed here since a time. What a pull brought is neither. */
export async function workListedByGit(folder: Folder, sinceMs: number): Promise<string[]> {
  const commits = ["--grep-reflog=^commit\\( (amend)\\| (initial)\\)\\?:", "--basic-regexp", "--no-show-signature"];
  const log = ["log", "-g", `--since=${justBefore(sinceMs)}`, ...commits, "--format=", "--root", ...NAMES];
  return (await Promise.all([uncommittedIn(folder), listedBy(folder, log)])).flat();
}

/** The files in which HEAD differs from what it was at a time, as after a pull or a checkout. */
export const movedByGit = (folder: Folder, sinceMs: number): Promise<string[]> =>
  listedBy(folder, ["diff-tree", "-r", ...NAMES, `HEAD@{${justBefore(sinceMs)}}`, "HEAD"]);

/** The files that have changed since a time. `known` adds those that git may not list: ignored ones, and new ones that are gone again. */
export async function filesChangedSince(folder: Folder, sinceMs: number, known: readonly string[]): Promise<string[]> {
  const names = new Set([...(await workListedByGit(folder, sinceMs)), ...known.filter((name) => !isScratch(name))]);
  const isFolder = (name: string): boolean => statsOf(join(folder.root, name))?.isDirectory() === true;
  return [...names].filter((name) => isTouchedSince(folder, name, sinceMs) && !isFolder(name));
}
