import { RelianceError } from "../../model/errors.js";
import { quote } from "../../model/wording.js";
import { runGit } from "../../platform/git.js";
import { isFolderThere, realPathOf } from "./paths.js";
import { found, GONE, type ProbeLook, type ProbeOf, type ProbeReach, Unreadable } from "./surroundings.js";

// An option, an exclusion, a range, or a colon, which would read the index and so start its monitor.
const NOT_A_REF = /^[-^]|\.\.|[:\0]/;
const TIMEOUT_MS = 10_000;

/** git is missing, or refuses the repository. Unlike a time-out, that will be the same at the next look. */
export class GitUnavailable extends Unreadable {}

/** What git prints, or `undefined` if it finds no such thing. */
export async function askGit(folder: string, query: readonly string[]): Promise<string | undefined> {
  try {
    return await runGit(folder, query, { timeoutMs: TIMEOUT_MS });
  } catch (error) {
    const { code } = Object(Object(error).cause);
    if (code === 1) return undefined;
    if (code === "ENOENT") throw new GitUnavailable("git is not installed.");
    throw new (code === 128 ? GitUnavailable : Unreadable)("git could not read a repository there.");
  }
}

async function commitOf(ref: string, folder: string): Promise<string | undefined> {
  return (await askGit(folder, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]))?.trim();
}

/** The full name of the branch, local or remote, that a tag of the same name hides. */
async function hiddenBranch(name: string, folder: string): Promise<string | undefined> {
  if (name === "HEAD") return undefined;
  const [tag, ...branches] = ["tags", "heads", "remotes"].map((kind) => `refs/${kind}/${name}`);
  const refs = (await askGit(folder, ["for-each-ref", "--format=%(refname)", tag, ...branches]))?.split("\n");
  return refs?.includes(tag) ? branches.find((branch) => refs.includes(branch)) : undefined;
}

/** The commit that a ref names. git prefers a tag to a branch of its name, but it is the branch that moves. */
export function aimAtGit({ ref, path = "." }: ProbeOf<"git">, reach: ProbeReach): ProbeLook {
  if (NOT_A_REF.test(ref)) throw new RelianceError("invalid", `${quote(ref)} is not a branch, a tag or a commit.`);
  const folder = realPathOf(path, reach);
  return async () => {
    if (!isFolderThere(folder)) return GONE;
    const [name] = ref.split(/[~^]/);
    const [preferred, branch] = await Promise.all([commitOf(ref, folder), hiddenBranch(name, folder)]);
    const commit = branch ? await commitOf(branch + ref.slice(name.length), folder) : preferred;
    if (commit === undefined) return GONE;
    const warning =
      branch &&
      `${quote(name)} is both a branch and a tag, and only the branch is watched. ` +
        `Write ${quote(branch)} or ${quote(`refs/tags/${name}`)} to choose.`;
    return found(commit, { former: preferred ? [preferred] : [], warning });
  };
}
