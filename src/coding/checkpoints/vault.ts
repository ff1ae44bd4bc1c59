import * as fs from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { shortDigest } from "../../agent/names.js";
import { quote } from "../../core/model/wording.js";
import { ifPossible } from "../../core/platform/disk.js";
import { runGit } from "../../core/platform/git.js";
import { RelianceError } from "../../index.js";

/** Runs git, with one character for each byte that goes in or comes out. */
export type Git = (args: readonly string[], input?: string | Readable) => Promise<string>;

/** A project's folder, and the repository that holds it. */
export interface Repository {
  readonly folder: string;
  /** Tells this folder from the repository's others, and stays if the repository moves: `/worktrees/fix:app/`. */
  readonly place: string;
  readonly gitFolder: string;
  /** The git folder that all its worktrees share. */
  readonly shared: string;
  readonly hashName: string;
  readonly git: Git;
}

/**
 * Where checkpoints' files are kept: a repository of its own, private to its owner, in `.git/reliance`.
 * It has its own refs and its own copy of each object, so no push sends them, and no `git gc` there takes them.
 */
export interface Vault {
  readonly repository: Repository;
  /** It has an index and settings of its own, so no filter runs, and files come back byte for byte. */
  readonly git: Git;
  readonly home: string;
  /** The repository itself, in `home`. */
  readonly store: string;
  /** A folder that lasts as long as the vault is held. The index is in it. */
  readonly scratch: string;
  /** A file that the vault keeps for this project folder. */
  fileOf(kind: "index" | "ignored"): string;
}

const NO_SETTINGS = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
/** A checkpoint may be the only copy of a file, so it must outlast a power cut. */
const DURABLE = { GIT_CONFIG_PARAMETERS: "'core.fsync=committed' 'core.fsyncMethod=batch'" };
const BETWEEN_REPACKS_MS = 3_600_000;
const PATIENCE_MS = 120_000;
/** Process ids are used again, so a scratch folder of this age is abandoned even if its id is alive. */
const LONGEST_HOLD_MS = 3_600_000;

function gitIn(folder: string, env?: NodeJS.ProcessEnv): Git {
  return (args, input) => runGit(folder, args, { env, input, encoding: "latin1" });
}

export async function repositoryAt(folder: string): Promise<Repository> {
  const facts = ["--absolute-git-dir", "--git-common-dir", "--show-object-format", "--show-prefix"];
  const [gitFolder, common, hashName, prefix] = (await runGit(folder, ["rev-parse", ...facts])).split("\n");
  const shared = fs.realpathSync(resolve(folder, common));
  return {
    folder,
    place: `${gitFolder.slice(shared.length)}:${prefix}`,
    gitFolder,
    shared,
    hashName,
    git: gitIn(folder),
  };
}

function isHeld(scratch: string, pid: number): boolean {
  try {
    return Date.now() - fs.statSync(scratch).mtimeMs < LONGEST_HOLD_MS && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Each process makes its scratch folder before it looks for others, so two never both find that they are alone. */
async function takeTurn(home: string): Promise<string> {
  for (const began = Date.now(); ; await sleep(20 + Math.random() * 100)) {
    const own = fs.mkdtempSync(join(home, `scratch-${process.pid}-`));
    const others = fs.readdirSync(home).filter((name) => name.startsWith("scratch-") && join(home, name) !== own);
    const holder = others.find((name) => isHeld(join(home, name), Number(name.split("-")[1])));
    if (!holder) {
      // A git that outlived its killed caller may still be writing there. What is left goes the next time.
      for (const name of others) ifPossible(() => fs.rmSync(join(home, name), { recursive: true }));
      return own;
    }
    fs.rmSync(own, { recursive: true, force: true });
    if (Date.now() - began > PATIENCE_MS) {
      throw new RelianceError("storage", `Another checkpoint or rewind is under way, in ${quote(join(home, holder))}.`);
    }
  }
}

/** The repository is made aside and then moved, so that a kill never leaves half a repository. */
async function create(store: string, scratch: string, hashName: string): Promise<void> {
  await gitIn(scratch, NO_SETTINGS)(["init", "--quiet", "--bare", "--template=", `--object-format=${hashName}`, "new"]);
  fs.mkdirSync(join(scratch, "new", "info"));
  fs.writeFileSync(join(scratch, "new", "info", "attributes"), "* -text -filter -ident -working-tree-encoding\n");
  fs.renameSync(join(scratch, "new"), store);
}

/** Lends the vault to one caller at a time. */
export async function withVault<T>(repository: Repository, work: (vault: Vault) => Promise<T>): Promise<T> {
  const { folder, shared, hashName, place } = repository;
  const home = join(shared, "reliance");
  const store = join(home, "checkpoints.git");
  let scratch: string | undefined;
  try {
    fs.mkdirSync(home, { recursive: true, mode: 0o700 });
    scratch = await takeTurn(home);
    if (!fs.existsSync(store)) await create(store, scratch, hashName);
    const own = { GIT_DIR: store, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(scratch, "index") };
    const git = gitIn(folder, { ...NO_SETTINGS, ...DURABLE, ...own });
    const fileOf = (kind: string): string => join(home, `${kind}-${shortDigest(place, 8)}`);
    return await work({ repository, git, home, store, scratch, fileOf });
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new RelianceError("storage", `The files in ${quote(folder)} could not be handled: ${error.message}`, {
      cause: error,
    });
  } finally {
    if (scratch) fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/**
 * Removes refs, and at once the files that only they kept. To take one out of a pack is to copy all the others, so in
 * passing, as at each prompt, that is done only now and then.
 */
export async function discard(
  { git, home, store, scratch }: Vault,
  refs: readonly string[],
  isInPassing: boolean,
): Promise<void> {
  await git(["update-ref", "--stdin"], refs.map((ref) => `delete ${ref}\n`).join(""));
  // An index vouches for a tree that is there. After half a pruning that tree may lack files, so a kill takes the indexes too.
  const indexes = fs.readdirSync(home).filter((name) => name.startsWith("index-"));
  for (const name of indexes) fs.renameSync(join(home, name), join(scratch, name));
  await git(["prune"]);
  const packs = join(store, "objects", "pack");
  const isDue = !isInPassing || fs.statSync(packs).mtimeMs < Date.now() - BETWEEN_REPACKS_MS;
  if (isDue) await git(["repack", "-a", "-d", "-n", "-q", "--window=0", "--no-write-bitmap-index"]);
  for (const name of indexes) fs.renameSync(join(scratch, name), join(home, name));
}
