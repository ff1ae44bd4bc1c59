import { realpathSync } from "node:fs";
import { basename, dirname, join, posix, relative, resolve, sep } from "node:path";
import { shortDigest } from "../agent/names.js";
import { LIMITS } from "../core/model/limits.js";
import { ifPossible } from "../core/platform/disk.js";
import { fileAt, isWithin } from "../core/platform/location.js";
import { projectAround } from "../core/platform/place.js";
import { worktreeOf } from "../core/platform/worktree.js";

/** Where a coding agent works. */
export interface Folder {
  readonly root: string;
  /** Whether everyone who opens the ledger takes this folder for its root, so that paths can be relative. */
  readonly isRooted: boolean;
  /** The name of the linked git worktree that it is in, if it is in one. */
  readonly worktree?: string;
  /** Where the ledger is, if that is a file. */
  readonly ledgerFile?: string;
}

/** The scope of what belongs to one checkout alone: the rules in its files, and the work done there. */
export function scopeOf({ root, isRooted, worktree }: Folder): { worktree: string[] } {
  // A ledger that is kept elsewhere may serve several projects.
  return { worktree: [worktree ?? (isRooted ? "main" : root)] };
}

/** Tells the bookmarks of one checkout from those of the others. */
export const checkoutKey = (folder: Folder): string => shortDigest(scopeOf(folder));

/** A file's name among those of all the worktrees that share a ledger. */
export function sharedName({ worktree }: Folder, name: string): string {
  return worktree === undefined ? name : `@${worktree}/${name}`;
}

/** The folder of an agent that works in `here`. With a ledger that is kept elsewhere, that is `orElse`. */
export function folderAt(location: string, here = process.cwd(), orElse = here): Folder {
  const [around, ledgerFile] = [projectAround(location, here), fileAt(location)];
  if (around) return { ...around, isRooted: around.worktree === undefined, ledgerFile };
  const worktree = worktreeOf(orElse);
  return { root: worktree?.top ?? orElse, worktree: worktree?.name, isRooted: false, ledgerFile };
}

/** The folders on the way to a file, nearest first: `a/b` and `a` for `a/b/c.txt`. */
export function foldersAbove(name: string): string[] {
  const folders: string[] = [];
  for (let up = posix.dirname(name); up !== "."; up = posix.dirname(up)) folders.push(up);
  return folders;
}

/** The names of those files that are inside the project. Every way of writing one file's path gives one name. */
export function namesIn(folder: Folder, cwd: string, paths: readonly string[]): string[] {
  const root = ifPossible(() => realpathSync(folder.root)) ?? folder.root;
  const names = paths.flatMap((given) => {
    const path = resolve(cwd, given);
    const real =
      ifPossible(() => realpathSync(path)) ?? ifPossible(() => join(realpathSync(dirname(path)), basename(path)));
    return isWithin(root, real ?? path) ? [relative(root, real ?? path).replaceAll(sep, "/")] : [];
  });
  // The rest of an id must fit too.
  return [...new Set(names)].filter(
    (name) => sharedName(folder, name).length < LIMITS.idLength - 32 && !name.startsWith(".reliance/"),
  );
}
