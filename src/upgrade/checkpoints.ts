// Earlier releases kept checkpoints in the project's own repository, under `refs/reliance`, where `git push --mirror` sent them.
import { createReadStream, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { repositoryOf, workspaceAt } from "../coding/checkpoints/checkpoints.js";
import { CHECKPOINTS, checkpointsOf } from "../coding/checkpoints/stored.js";
import { type Git, type Vault, withVault } from "../coding/checkpoints/vault.js";
import type { Ledger } from "../index.js";

/** By ref, the trees that a repository has under the old name. */
async function oldRefsIn(git: Git): Promise<Map<string, string>> {
  const listing = await git(["for-each-ref", "--format=%(refname) %(objectname) %(objecttype)", "refs/reliance"]);
  return new Map(Array.from(listing.matchAll(/^(\S+) (\S+) tree$/gm), ([, ref, tree]) => [ref, tree]));
}

const updateRefs = (git: Git, verb: "update" | "delete", refs: Iterable<readonly string[]>) =>
  git(["update-ref", "--stdin"], Array.from(refs, ([ref, tree]) => `${verb} ${ref} ${tree}\n`).join(""));

/** Moves those of every ledger and worktree. A ref goes only once its copy is there, so a kill loses none. */
async function moveInto({ git, scratch, repository }: Vault): Promise<void> {
  const refs = await oldRefsIn(repository.git);
  if (refs.size === 0) return;
  const trees = `${[...refs.values()].join("\n")}\n`;
  const pack = await repository.git(["pack-objects", "--quiet", "--revs", join(scratch, "old")], trees);
  await git(["unpack-objects", "-q"], createReadStream(join(scratch, `old-${pack.trim()}.pack`)));
  await updateRefs(git, "update", refs);
  await updateRefs(repository.git, "delete", refs);
  for (const name of readdirSync(repository.gitFolder))
    if (name.startsWith("reliance-index-")) rmSync(join(repository.gitFolder, name));
}

/** Gives one ledger's moved checkpoints refs of the present kind, after which nothing looks for them again. */
export async function renameCheckpoints({ git }: Vault, ledger: Ledger): Promise<void> {
  const refs = await oldRefsIn(git);
  for (const { files, ...checkpoint } of checkpointsOf(ledger)) {
    if (!files || !refs.has(files.ref)) continue;
    const ref = files.ref.replace("refs/reliance/", "refs/checkpoints/");
    await updateRefs(git, "update", [[ref, files.tree]]);
    await ledger.apply([CHECKPOINTS.set({ ...checkpoint, files: { ...files, ref } }, checkpoint.name)]);
    await updateRefs(git, "delete", [[files.ref, files.tree]]);
  }
}

/** A verb that only reads must not write to the ledger, so the refs are renamed only for a caller that `writes`. */
export async function moveCheckpoints(
  ledger: Ledger,
  location: string,
  here: string,
  writes: boolean,
): Promise<undefined> {
  const repository = await repositoryOf(workspaceAt(ledger, location, here));
  if (!repository || !(writes || (await oldRefsIn(repository.git)).size > 0)) return;
  await withVault(repository, async (vault) => {
    await moveInto(vault);
    if (writes) await renameCheckpoints(vault, ledger);
  });
}
