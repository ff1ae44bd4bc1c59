import { dirname } from "node:path";
import { shortDigest } from "../../agent/names.js";
import { refuse } from "../../core/model/errors.js";
import { defined } from "../../core/model/json.js";
import { UNFINISHED_REWIND, type UnfinishedRewind } from "../../core/model/unfinished.js";
import { didYouMean, quote } from "../../core/model/wording.js";
import { fileAt } from "../../core/platform/location.js";
import { findUpward, projectAround, rootOf } from "../../core/platform/place.js";
import type { Ledger } from "../../index.js";
import { type Repository, repositoryAt } from "./git.js";
import { hasOldCheckpoints, CHECKPOINT as PREFIX } from "./prompts.js";
import { snapshot } from "./snapshot.js";
import { discard, type Vault, withVault } from "./vault.js";

/** A name for a position of a ledger, and for the state that the project's files had then. It is kept as a bookmark. */
export type Checkpoint = {
  readonly name: string;
  readonly seq: number;
  readonly time: string;
  /** Absent outside a git repository. `ref` keeps git from pruning `tree`. */
  readonly files?: { readonly tree: string; readonly ref: string; readonly place: string };
  /** The submodules and nested repositories that had changes of their own, which it does not hold. */
  readonly unsaved?: readonly string[];
  /** The id of the prompt that it was taken at. */
  readonly prompt?: string;
};

/** A ledger, and the files that its work is done in. */
export interface Project {
  readonly ledger: Ledger;
  readonly folder: string;
  /** What probes' paths start from. */
  readonly root: string;
  /** Where the ledger is, if that is a file. */
  readonly ledgerFile?: string;
}

const LONGEST_NAME = 200;

function topOfRepository(folder: string): string | undefined {
  const found = findUpward(".git", folder);
  return found && dirname(found);
}

/** The files are those of the ledger's folder, in the worktree that `here` is in. A ledger that is kept elsewhere goes with the repository that `here` is in. */
export function projectAt(ledger: Ledger, location: string, here: string): Project {
  const [root, ledgerFile] = [rootOf(location), fileAt(location)];
  const around = projectAround(location, here)?.root;
  return {
    ledger,
    root,
    ledgerFile,
    folder: around && topOfRepository(around) ? around : (topOfRepository(here) ?? here),
  };
}

export async function repositoryOf({ folder, ledger }: Project): Promise<Repository | undefined> {
  if (topOfRepository(folder) === undefined) return undefined;
  const repository = await repositoryAt(folder);
  if (hasOldCheckpoints(ledger)) await (await import("../../upgrade/checkpoints.js")).moveCheckpoints(repository);
  return repository;
}

/** Oldest first. */
export function checkpointsOf(ledger: Ledger): Checkpoint[] {
  return (Object.values(ledger.bookmarks(PREFIX)) as Checkpoint[]).sort((a, b) => a.seq - b.seq);
}

export function checkpointNamed(ledger: Ledger, name: string): Checkpoint {
  const found = ledger.bookmark(PREFIX + name) as Checkpoint | undefined;
  if (found) return found;
  const names = checkpointsOf(ledger).map((each) => each.name);
  return refuse("invalid", `There is no checkpoint named ${quote(name)}.${didYouMean(name, names)}`);
}

export function unfinishedOf(ledger: Ledger): UnfinishedRewind | undefined {
  return UNFINISHED_REWIND.get(ledger);
}

/** A name that begins with `stem` and is not taken. */
export function freeName(ledger: Ledger, stem: string): string {
  let number = ledger.seq;
  while (ledger.bookmark(`${PREFIX}${stem}-${number}`)) number++;
  return `${stem}-${number}`;
}

export async function takeCheckpoint(project: Project, name: string, prompt?: string): Promise<Checkpoint> {
  if (/^\d*$/.test(name) || name.length > LONGEST_NAME) {
    refuse(
      "invalid",
      `A checkpoint's name has up to ${LONGEST_NAME} characters, and not only digits, which name a seq.`,
    );
  }
  const repository = await repositoryOf(project);
  const take = (vault?: Vault) => checkpointIn(vault, project, name, { prompt });
  return repository ? withVault(repository, take) : take();
}

/** With no vault, it names only the position. */
export async function checkpointIn(
  vault: Vault | undefined,
  { ledger, ledgerFile }: Project,
  name: string,
  { prompt, spared }: { prompt?: string; spared?: Iterable<string> },
): Promise<Checkpoint> {
  // Another may have taken the name while this one waited for the vault.
  await ledger.sync();
  if (ledger.bookmark(PREFIX + name)) {
    refuse("exists", `There is a checkpoint named ${quote(name)} already. Take another name, or drop that one.`);
  }
  const { seq } = ledger;
  let kept: Pick<Checkpoint, "files" | "unsaved"> = {};
  if (vault) {
    const { tree, unsaved } = await snapshot(vault, ledgerFile, spared);
    const ref = `refs/checkpoints/${shortDigest([ledger.identity, name, tree], 20)}`;
    // The ref comes first, so that no checkpoint names objects which git is free to prune.
    await vault.git(["update-ref", ref, tree]);
    kept = { files: { tree, ref, place: vault.repository.place }, ...(unsaved.length > 0 && { unsaved }) };
  }
  const value = defined({ name, seq, time: new Date().toISOString(), ...kept, prompt });
  await ledger.apply([{ op: "bookmark", name: PREFIX + name, value }]);
  return value;
}

export async function dropCheckpoints(project: Project, dropped: readonly Checkpoint[]): Promise<void> {
  if (dropped.length === 0) return;
  const names = dropped.map(({ name }) => PREFIX + name);
  // To drop the way back from an unfinished rewind is to accept the files as they are.
  const { undo } = unfinishedOf(project.ledger) ?? {};
  if (dropped.some(({ name }) => name === undo)) names.push(UNFINISHED_REWIND.name());
  const repository = await repositoryOf(project);
  await project.ledger.apply(names.map((name) => ({ op: "bookmark", name, value: null })));
  const refs = [...new Set(dropped.flatMap(({ files }) => files?.ref ?? []))];
  if (repository && refs.length > 0) await withVault(repository, (vault) => discard(vault, refs));
}
