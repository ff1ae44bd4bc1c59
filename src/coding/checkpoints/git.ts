import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { runGit } from "../../core/platform/git.js";

// File names need not be UTF-8, so all that goes to git or comes from it is Latin-1 here: one character for each byte.

export type Git = (args: readonly string[], input?: string | Readable) => Promise<string>;

/** A project's folder, and the repository that holds it. */
export interface Repository {
  readonly folder: string;
  /** Tells this folder from the repository's others, in every worktree, and stays if the repository moves. */
  readonly place: string;
  readonly gitFolder: string;
  /** The git folder that all its worktrees share. */
  readonly shared: string;
  readonly hashName: string;
  readonly git: Git;
}

export const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
export const asText = (bytes: string): string => Buffer.from(bytes, "latin1").toString();
export const listIn = (output: string): string[] => output.split("\0").slice(0, -1);
export const listOf = (names: readonly string[]): string => names.map((name) => `${name}\0`).join("");

export function gitIn(folder: string, env?: NodeJS.ProcessEnv): Git {
  return (args, input) => runGit(folder, args, { env, input, encoding: "latin1" });
}

export async function repositoryAt(folder: string): Promise<Repository> {
  const git = gitIn(folder);
  const facts = ["--absolute-git-dir", "--git-common-dir", "--show-object-format", "--show-prefix"];
  const [gitFolder, common, hashName, prefix] = asText(await git(["rev-parse", ...facts])).split("\n");
  const shared = realpathSync(resolve(folder, common));
  return { folder, place: `${gitFolder.slice(shared.length)}:${prefix}`, gitFolder, shared, hashName, git };
}
