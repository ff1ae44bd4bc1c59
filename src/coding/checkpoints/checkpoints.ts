import { dirname } from "node:path";
import { shortDigest } from "../../agent/names.js";
import { refuse } from "../../core/model/errors.js";
import { defined } from "../../core/model/json.js";
import { UNFINISHED, type UnfinishedRewind, unfinishedIn } from "../../core/model/unfinished.js";
import { didYouMean, quote } from "../../core/model/wording.js";
import { fileAt } from "../../core/platform/location.js";
import { findUpward, projectAround, rootOf } from "../../core/platform/place.js";
import type { Ledger } from "../../index.js";
import { type Repository, repositoryAt } from "./git.js";
import { snapshot } from "./snapshot.js";

/** A name for a position of a ledger, and for the state that the project's files had then. It is kept as a bookmark. */
export type Checkpoint = {
  readonly name: string;
  readonly seq: number;
  readonly time: string;
  /** Absent outside a git repository. `ref` keeps git from pruning `tree`. */
  readonly files?: { readonly tree: string; readonly ref: string; readonly place: string };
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

const PREFIX = "checkpoint:";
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

export async function repositoryOf({ folder }: Project): Promise<Repository | undefined> {
  return topOfRepository(folder) === undefined ? undefined : repositoryAt(folder);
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
  return unfinishedIn(ledger.bookmark(UNFINISHED));
}

/** A name that begins with `stem` and is not taken. */
export function freeName(ledger: Ledger, stem: string): string {
  let number = ledger.seq;
  while (ledger.bookmark(`${PREFIX}${stem}-${number}`)) number++;
  return `${stem}-${number}`;
}

export async function takeCheckpoint(project: Project, name: string, prompt?: string): Promise<Checkpoint> {
  const { ledger, ledgerFile } = project;
  if (/^\d*$/.test(name) || name.length > LONGEST_NAME) {
    refuse(
      "invalid",
      `A checkpoint's name has up to ${LONGEST_NAME} characters, and not only digits, which name a seq.`,
    );
  }
  if (ledger.bookmark(PREFIX + name)) {
    refuse("exists", `There is a checkpoint named ${quote(name)} already. Take another name, or drop that one.`);
  }
  const { seq } = ledger;
  const repository = await repositoryOf(project);
  let files: Checkpoint["files"];
  if (repository) {
    const tree = await snapshot(repository, ledgerFile);
    files = { tree, ref: `refs/reliance/${shortDigest([ledger.identity, name, tree], 20)}`, place: repository.place };
    // The ref comes first, so that no checkpoint names objects which git is free to prune.
    await repository.git(["update-ref", files.ref, tree]);
  }
  const value = defined({ name, seq, time: new Date().toISOString(), files, prompt });
  await ledger.apply([{ op: "bookmark", name: PREFIX + name, value }]);
  return value;
}

export async function dropCheckpoints(project: Project, dropped: readonly Checkpoint[]): Promise<void> {
  if (dropped.length === 0) return;
  const names = dropped.map(({ name }) => PREFIX + name);
  // To drop the way back from an unfinished rewind is to accept the files as they are.
  const { undo } = unfinishedOf(project.ledger) ?? {};
  if (dropped.some(({ name }) => name === undo)) names.push(UNFINISHED);
  await project.ledger.apply(names.map((name) => ({ op: "bookmark", name, value: null })));
  const refs = new Set(dropped.flatMap(({ files }) => (files ? `delete ${files.ref}\n` : [])));
  if (refs.size > 0) await (await repositoryOf(project))?.git(["update-ref", "--stdin"], [...refs].join(""));
}
