import { readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isPlainFile } from "./disk.js";

/** A checkout that `git worktree add` made. */
export interface Worktree {
  /** Git's name for it. `main` is kept for the main checkout. */
  readonly name: string;
  readonly top: string;
  /** The main checkout. For a bare repository, which has none, it is the repository's own folder. */
  readonly main: string;
}

/** A folder, and then each one above it. */
export function* upwardFrom(from: string): Generator<string> {
  for (let folder = resolve(from); ; folder = dirname(folder)) {
    yield folder;
    if (folder === dirname(folder)) return;
  }
}

/** From the name of a worktree's folder under `.git/worktrees`. */
export const worktreeName = (folder: string): string => (folder === "main" ? "main (linked)" : folder);

/** The linked worktree that a path is in. It reads git's own files, since a hook has no time to start git. */
export function worktreeOf(path: string): Worktree | undefined {
  for (const top of upwardFrom(path)) {
    const link = isPlainFile(join(top, ".git")) && /^gitdir: (.+)/.exec(readFileSync(join(top, ".git"), "utf8"));
    const own = link && resolve(top, link[1].trim());
    // A submodule has such a link too, and no common folder.
    if (!own || !isPlainFile(join(own, "commondir"))) continue;
    const common = resolve(own, readFileSync(join(own, "commondir"), "utf8").trim());
    return { name: worktreeName(basename(own)), top, main: basename(common) === ".git" ? dirname(common) : common };
  }
  return undefined;
}

/** The same place in the main checkout. A path that is in no linked worktree is its own. */
export function inMainCheckout(path: string, worktree = worktreeOf(path)): string {
  return worktree ? join(worktree.main, relative(worktree.top, path)) : resolve(path);
}
