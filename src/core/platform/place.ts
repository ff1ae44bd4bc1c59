import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { fileAt, isWithin, projectFolderOf } from "./location.js";
import { inMainCheckout, upwardFrom, worktreeOf } from "./worktree.js";

export const LEDGER_FILE = join(".reliance", "ledger.db");
/** It is committed, so it shows where the ledger of a clone belongs. */
const IGNORE_FILE = join(".reliance", ".gitignore");

/**
 * `--db`, else `RELIANCE_DB`, else the nearest `.reliance/ledger.db` upward. A linked worktree with none of its own has
 * the main checkout's. A new one goes where `init` was run, else in `orElse`.
 */
export function locate(db: string | undefined, from = process.cwd(), orElse = from): string {
  const given = db || process.env.RELIANCE_DB;
  if (given) return given.startsWith("~/") ? (fileAt(given) as string) : given;
  const [worktree, nearest] = [worktreeOf(from), findUpward(LEDGER_FILE, from)];
  const isOwn = !worktree || (nearest && isWithin(worktree.top, nearest));
  const found = isOwn ? nearest : (findUpward(LEDGER_FILE, inMainCheckout(from, worktree)) ?? nearest);
  if (found) return found;
  const mark = findUpward(IGNORE_FILE, from);
  return mark ? join(inMainCheckout(projectFolderOf(mark)), LEDGER_FILE) : resolve(orElse, LEDGER_FILE);
}

/** A coding agent may start in any folder of a repository, so its new ledger goes at the top. */
export function locateForAgent(db: string | undefined, from = process.cwd()): string {
  const top = dirname(findUpward(".git", from) ?? join(from, ".git"));
  return locate(db, from, top === homedir() ? from : inMainCheckout(top));
}

/** Whether this folder has had a ledger, or `init` was run where it was cloned from. */
export const isSetUp = (root: string): boolean => existsSync(join(root, IGNORE_FILE));

/** The folder of a ledger's project that `here` is in: the ledger's own, or the same place in a linked worktree. */
export function projectAround(location: string, here: string): { root: string; worktree?: string } | undefined {
  if (!isFile(location)) return undefined;
  const [root, worktree] = [rootOf(location), worktreeOf(here)];
  if (!worktree || isWithin(worktree.top, root)) return isWithin(root, here) ? { root } : undefined;
  if (!isWithin(root, inMainCheckout(here, worktree))) return undefined;
  const below = isWithin(worktree.main, root) ? relative(worktree.main, root) : "";
  return { root: join(worktree.top, below), worktree: worktree.name };
}

/** The nearest place where `path` exists, in `from` or a folder above it. */
export function findUpward(path: string, from: string): string | undefined {
  return Array.from(upwardFrom(from), (folder) => join(folder, path)).find(existsSync);
}

export function isFile(location: string): boolean {
  return fileAt(location) !== undefined;
}

/** The folder that probes' paths start from. */
export function rootOf(location: string): string {
  return isFile(location) ? projectFolderOf(location) : resolve();
}

/** A file that comes with this package. */
export function packaged(path: string): string {
  return fileURLToPath(new URL(path, import.meta.resolve("reliance-graph/package.json")));
}
