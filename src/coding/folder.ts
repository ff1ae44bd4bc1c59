import { projectAround } from "../core/platform/place.js";
import { worktreeOf } from "../core/platform/worktree.js";

/** Where a coding agent works. */
export interface Folder {
  readonly root: string;
  /** Whether everyone who opens the ledger takes this folder for its root, so that paths can be relative. */
  readonly isRooted: boolean;
  /** The name of the linked git worktree that it is in, if it is in one. */
  readonly worktree?: string;
}

/** The scope of what belongs to one checkout alone: the rules in its files, and the work done there. */
export function scopeOf({ root, isRooted, worktree }: Folder): { worktree: string[] } {
  // A ledger that is kept elsewhere may serve several projects.
  return { worktree: [worktree ?? (isRooted ? "main" : root)] };
}

/** A file's name among those of all the worktrees that share a ledger. */
export function sharedName({ worktree }: Folder, name: string): string {
  return worktree === undefined ? name : `@${worktree}/${name}`;
}

/** The folder of an agent that works in `here`. With a ledger that is kept elsewhere, that is `orElse`. */
export function folderAt(location: string, here = process.cwd(), orElse = here): Folder {
  const around = projectAround(location, here);
  if (around) return { ...around, isRooted: around.worktree === undefined };
  const worktree = worktreeOf(orElse);
  return { root: worktree?.top ?? orElse, worktree: worktree?.name, isRooted: false };
}
