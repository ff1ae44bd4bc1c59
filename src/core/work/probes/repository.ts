import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { gitEnvironment } from "../../platform/git.js";
import { withFolders } from "./paths.js";
import { Unreadable } from "./surroundings.js";

const TIMEOUT_MS = 10_000;

/** git is missing, or refuses the repository. Unlike a time-out, that will be the same at the next look. */
export class GitUnavailable extends Unreadable {}

/** What git prints, or `undefined` if it finds no such thing. It runs no program that the repository names. */
export async function askGit(folder: string, query: readonly string[]): Promise<string | undefined> {
  const { execFile } = await import("node:child_process");
  const options = { env: gitEnvironment(), timeout: TIMEOUT_MS, maxBuffer: Number.POSITIVE_INFINITY };
  try {
    return (await promisify(execFile)("git", ["-C", folder, "-c", "core.fsmonitor=false", ...query], options)).stdout;
  } catch (error) {
    const { code } = error as { code?: unknown };
    if (code === 1) return undefined;
    if (code === "ENOENT") throw new GitUnavailable("git is not installed.");
    throw new (code === 128 ? GitUnavailable : Unreadable)("git could not read a repository there.");
  }
}

/** The top of the innermost repository, or submodule, that holds a folder. */
export function repositoryOf(folder: string): string | undefined {
  for (let top = folder; ; top = dirname(top)) {
    if (existsSync(join(top, ".git"))) return top;
    if (top === dirname(top)) return undefined;
  }
}

/** The paths below a folder that git tracks, and the folders that lead to them. */
export async function trackedBelow(folder: string): Promise<Set<string>> {
  const names = (await askGit(folder, ["ls-files", "-z", "--cached"])) ?? "";
  return withFolders(
    names
      .split("\0")
      .filter(Boolean)
      .map((name) => join(folder, name)),
  );
}
