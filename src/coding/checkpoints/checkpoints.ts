import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { shortDigest } from "../../agent/names.js";
import { refuse } from "../../core/model/errors.js";
import { defined } from "../../core/model/json.js";
import { UNFINISHED_REWIND } from "../../core/model/unfinished.js";
import { didYouMean, quote } from "../../core/model/wording.js";
import { fileAt } from "../../core/platform/location.js";
import { findUpward, projectAround, rootOf } from "../../core/platform/place.js";
import type { Ledger } from "../../index.js";
import { snapshot } from "./snapshot.js";
import { CHECKPOINTS, type Checkpoint, checkpointsOf, hasOlderCheckpoints } from "./stored.js";
import { discard, type Repository, repositoryAt, type Vault, withVault } from "./vault.js";

/** A ledger, and the files that its work is done in. */
export interface Workspace {
  readonly ledger: Ledger;
  readonly folder: string;
  /** What probes' paths start from. */
  readonly root: string;
  /** Where the ledger is, if that is a file. */
  readonly ledgerFile?: string;
}

const LONGEST_NAME = 200;
const MOST_OF_PROMPTS = 100;

/** The files are those of the ledger's folder, in the worktree that `here` is in. A ledger that is kept elsewhere goes with the repository that `here` is in. */
export function workspaceAt(ledger: Ledger, location: string, here: string): Workspace {
  const [around, git] = [projectAround(location, here)?.root, findUpward(".git", here)];
  const folder = around && findUpward(".git", around) ? around : git ? dirname(git) : here;
  return { ledger, folder, root: rootOf(location), ledgerFile: fileAt(location) };
}

export const repositoryOf = async ({ folder }: Workspace): Promise<Repository | undefined> =>
  findUpward(".git", folder) ? repositoryAt(folder) : undefined;

export function checkpointNamed(ledger: Ledger, name: string): Checkpoint {
  const hint = (): string => didYouMean(name, CHECKPOINTS.all(ledger).keys());
  return CHECKPOINTS.get(ledger, name) ?? refuse("invalid", `There is no checkpoint named ${quote(name)}.${hint()}`);
}

/** A name that begins with `stem` and is not taken. */
export function freeName(ledger: Ledger, stem: string): string {
  let number = ledger.seq;
  while (CHECKPOINTS.get(ledger, `${stem}-${number}`)) number++;
  return `${stem}-${number}`;
}

export async function takeCheckpoint(workspace: Workspace, name: string, prompt?: string): Promise<Checkpoint> {
  if (/^\d*$/.test(name) || name.length > LONGEST_NAME)
    refuse(
      "invalid",
      `A checkpoint's name has up to ${LONGEST_NAME} characters, and not only digits, which name a seq.`,
    );
  const repository = await repositoryOf(workspace);
  const take = (vault?: Vault) => checkpointIn(vault, workspace, name, { prompt });
  return repository ? withVault(repository, take) : take();
}

/** With no vault, it names only the position. */
export async function checkpointIn(
  vault: Vault | undefined,
  { ledger, ledgerFile }: Workspace,
  name: string,
  { prompt, spared }: { prompt?: string; spared?: Iterable<string> },
): Promise<Checkpoint> {
  // Another process may have taken the name while this one waited for the vault.
  await ledger.sync();
  if (CHECKPOINTS.get(ledger, name))
    refuse("exists", `There is a checkpoint named ${quote(name)} already.`, "Take another name, or drop that one.");
  if (vault && hasOlderCheckpoints(ledger))
    await (await import("../../upgrade/checkpoints.js")).renameCheckpoints(vault, ledger);
  const { seq } = ledger;
  let kept: Pick<Checkpoint, "files" | "unsaved"> = {};
  if (vault) {
    const { tree, unsaved } = await snapshot(vault, ledgerFile, spared);
    const ref = `refs/checkpoints/${shortDigest([ledger.identity, name, tree], 20)}`;
    // The ref comes first, so that no checkpoint names objects which git is free to prune.
    await vault.git(["update-ref", ref, tree]);
    kept = { files: { tree, ref, place: vault.repository.place }, ...(unsaved.length > 0 && { unsaved }) };
  }
  const checkpoint = defined({ name, seq, time: new Date().toISOString(), ...kept, prompt });
  await ledger.apply([CHECKPOINTS.set(checkpoint, name)]);
  return checkpoint;
}

/** All worktrees share the names, but a checkpoint can be dropped only in its own worktree, while that exists. */
function isOfOtherWorktree({ files }: Checkpoint, repository: Repository | undefined): boolean {
  const gitFolder = repository && files && repository.shared + files.place.split(":")[0];
  return gitFolder !== undefined && gitFolder !== repository?.gitFolder && existsSync(gitFolder);
}

export async function dropCheckpoints(workspace: Workspace, dropped: readonly Checkpoint[], isInPassing = false) {
  const [{ ledger }, repository] = [workspace, await repositoryOf(workspace)];
  for (const { name } of dropped.filter((each) => isOfOtherWorktree(each, repository)))
    refuse("invalid", `The checkpoint ${quote(name)} has the files of another worktree.`, "Drop it there.");
  // To drop the way back from an unfinished rewind is to accept the files as they are.
  const accepting = dropped.filter(({ name }) => name === UNFINISHED_REWIND.get(ledger)?.undo);
  await ledger.apply([
    ...dropped.map(({ name }) => CHECKPOINTS.set(null, name)),
    ...accepting.map(() => UNFINISHED_REWIND.set(null)),
  ]);
  const refs = [...new Set(dropped.flatMap(({ files }) => files?.ref ?? []))];
  if (repository && refs.length > 0) await withVault(repository, (vault) => discard(vault, refs, isInPassing));
}

/** Takes a checkpoint at a prompt, and keeps only this worktree's latest of those. */
export async function takeForPrompt(workspace: Workspace, prompt: string): Promise<undefined> {
  await takeCheckpoint(workspace, freeName(workspace.ledger, "prompt"), prompt);
  const repository = await repositoryOf(workspace);
  const own = checkpointsOf(workspace.ledger).filter((each) => each.prompt && !isOfOtherWorktree(each, repository));
  if (own.length > MOST_OF_PROMPTS) await dropCheckpoints(workspace, own.slice(0, -MOST_OF_PROMPTS), true);
}
