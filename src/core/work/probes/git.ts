import { RelianceError } from "../../model/errors.js";
import type { Sighting } from "../../model/probe.js";
import { quote } from "../../model/wording.js";
import { locate, locateFolder } from "./paths.js";
import { askGit } from "./repository.js";
import { found, GONE, type ProbeOf, type Reach } from "./surroundings.js";

// An option, an exclusion, a range, or a colon, which would read the index and so start its monitor.
const NOT_A_REF = /^[-^]|\.\.|[:\0]/;

function checkRef(ref: string): void {
  if (NOT_A_REF.test(ref)) throw new RelianceError("invalid", `${quote(ref)} is not a branch, a tag or a commit.`);
}

export async function checkGit({ ref, path = "." }: ProbeOf<"git">, reach: Reach): Promise<void> {
  checkRef(ref);
  await locate(path, reach);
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
export async function lookAtGit({ ref, path }: ProbeOf<"git">, reach: Reach): Promise<Sighting> {
  checkRef(ref);
  const folder = await locateFolder(path, reach);
  if (folder === undefined) return GONE;
  const [name] = ref.split(/[~^]/);
  const [preferred, branch] = await Promise.all([commitOf(ref, folder), hiddenBranch(name, folder)]);
  const commit = branch ? await commitOf(branch + ref.slice(name.length), folder) : preferred;
  if (commit === undefined) return GONE;
  const warning =
    branch &&
    `${quote(name)} is both a branch and a tag, and only the branch is watched. ` +
      `Write ${quote(branch)} or ${quote(`refs/tags/${name}`)} to choose.`;
  return found(commit, { former: preferred ? [preferred] : [], warning });
}
