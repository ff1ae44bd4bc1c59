import { type BigIntStats, cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { runGit } from "../../core/platform/git.js";
import { foldersAbove } from "../folder.js";
import { decodePath, entriesOfTree, entryAt, isAmong, joinWithNuls, splitAtNuls } from "./disk.js";
import { ignoredNow } from "./ignored.js";
import { ledgersIn } from "./ledgers.js";
import { seedVault } from "./seed.js";
import type { Vault } from "./vault.js";

// A snapshot is a git tree. Under `.reliance`, where it keeps no real file, it has notes of what a tree cannot say.

/** The paths that were there and ignored. */
const IGNORED = ".reliance/ignored";
/** As JSON, the path and mode of each file and folder whose mode is not the one that git would give it. */
const MODES = ".reliance/private";
/** As JSON, the path and state of each submodule and nested repository. */
const NESTED = ".reliance/nested";

const MOST_LOOSE = 200;

/** No snapshot holds the files of a repository inside the project's. */
export interface NestedRepository {
  readonly commit?: string;
  readonly isDirty: boolean;
}

export interface KeptFile {
  readonly blob: string;
  readonly size: number;
  readonly isLink: boolean;
  readonly mode: number;
}

export interface FileSnapshot {
  readonly files: ReadonlyMap<string, KeptFile>;
  /** With their modes. */
  readonly folders: ReadonlyMap<string, number>;
  readonly ignored: ReadonlySet<string>;
  readonly nested: ReadonlyMap<string, NestedRepository>;
}

const usualMode = (isRunnable: boolean): number => (isRunnable ? 0o755 : 0o644);

/** What git tracks or would offer to, with the folders on the way. A path that leads through a link is not there. */
async function entriesIn({ repository }: Vault, ignored: ReadonlySet<string>) {
  const { folder, git } = repository;
  const tracked = splitAtNuls(await git(["ls-files", "-z", "--cached"]));
  const others = splitAtNuls(await git(["ls-files", "-z", "--others", "--exclude-standard"]));
  const untracked = others.filter((path) => !isAmong(ignored, path));
  // A nested repository is listed with a slash.
  const listed = new Set([...tracked, ...untracked].map((path) => path.replace(/\/$/, "")));
  // Each folder comes before what it holds, and is looked at once.
  const folders = [...new Set(Array.from(listed, (path) => posix.dirname(path)))].flatMap((up) =>
    foldersAbove(`${up}/.`).reverse(),
  );
  const entries = new Map<string, BigIntStats>();
  for (const path of new Set([...folders, ...listed])) {
    const up = posix.dirname(path);
    const entry = up === "." || entries.get(up)?.isDirectory() ? entryAt(folder, path) : undefined;
    if (entry && (listed.has(path) || entry.isDirectory())) entries.set(path, entry);
  }
  return entries;
}

async function stateOf(folder: string): Promise<NestedRepository> {
  const status = await runGit(folder, ["status", "--porcelain=v2", "--branch"]).catch(() => "? unreadable");
  return { commit: /^# branch\.oid (.+)/m.exec(status)?.[1], isDirty: /^[^#\n]/m.test(status) };
}

async function writeTree(vault: Vault, files: readonly string[], notes: Record<string, string>): Promise<string> {
  const { git } = vault;
  const fresh = new Set(files);
  const gone = splitAtNuls(await git(["ls-files", "-z"])).filter((path) => !fresh.delete(path));
  await git(["update-index", "--force-remove", "-z", "--stdin"], joinWithNuls(gone));
  const adding = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
  if (fresh.size > MOST_LOOSE) for (const path of await seedVault(vault, fresh)) fresh.delete(path);
  // Thousands of untracked files go into one pack, which takes a third of the time that as many objects do.
  if (fresh.size > MOST_LOOSE)
    await git(["-c", "core.bigFileThreshold=0", "-c", "pack.compression=1", ...adding], joinWithNuls([...fresh]));
  await git(adding, joinWithNuls(files));
  let lines = "";
  for (const [path, note] of Object.entries(notes))
    lines += `100644 ${(await git(["hash-object", "-w", "--stdin"], note)).trim()}\t${path}\n`;
  await git(["update-index", "--index-info"], lines);
  return (await git(["write-tree"])).trim();
}

/** Stores the project's files, but for those that are ignored or `spared`. `unsaved` are the repositories inside it that have changes of their own. */
export async function snapshot(
  vault: Vault,
  ledgerFile?: string,
  spared: Iterable<string> = [],
): Promise<{ tree: string; unsaved: string[] }> {
  const { scratch, repository } = vault;
  const ignored = await ignoredNow(vault);
  const uncovered = [...spared].filter((path) => !isAmong(ignored, path) && entryAt(repository.folder, path));
  for (const path of uncovered) ignored.add(path);
  const isLedger = ledgersIn(repository.folder, ledgerFile);
  const files: string[] = [];
  const modes: [string, number][] = [];
  const nested: [string, NestedRepository][] = [];
  for (const [path, entry] of await entriesIn(vault, ignored)) {
    if (!(entry.isDirectory() || entry.isFile() || entry.isSymbolicLink()) || (await isLedger(path, entry))) continue;
    const mode = Number(entry.mode) & 0o7777;
    if (!entry.isSymbolicLink() && mode !== usualMode((mode & 0o100) !== 0)) modes.push([path, mode]);
    if (!entry.isDirectory()) files.push(path);
    else if (entryAt(repository.folder, `${path}/.git`))
      nested.push([path, await stateOf(join(repository.folder, decodePath(path)))]);
  }
  const notes = {
    [IGNORED]: joinWithNuls([...ignored]),
    [MODES]: JSON.stringify(modes),
    [NESTED]: JSON.stringify(nested),
  };
  // With the last snapshot's index, git reads only the files that have changed.
  const [cache, index] = [vault.fileOf("index"), join(scratch, "index")];
  if (existsSync(cache)) cpSync(cache, index, { preserveTimestamps: true });
  const tree = await writeTree(vault, files, notes).catch(() => {
    // Objects that only the old index knew of may have been pruned.
    rmSync(index, { force: true });
    return writeTree(vault, files, notes);
  });
  renameSync(index, cache);
  return { tree, unsaved: nested.flatMap(([path, { isDirty }]) => (isDirty ? decodePath(path) : [])) };
}

export async function readSnapshot({ git }: Vault, tree: string): Promise<FileSnapshot> {
  const files = new Map<string, KeptFile>();
  for (const { mode, id, size, path } of entriesOfTree(await git(["ls-tree", "-r", "-l", "-z", "--full-tree", tree])))
    files.set(path, { blob: id, size, isLink: mode === "120000", mode: usualMode(mode === "100755") });
  const isOfFormat2 = !files.has(NESTED);
  const takeNote = async (path: string): Promise<string> => {
    const note = files.get(path);
    files.delete(path);
    return note ? git(["cat-file", "blob", note.blob]) : "";
  };
  const ignored = new Set(splitAtNuls(await takeNote(IGNORED)));
  const nested = new Map<string, NestedRepository>(JSON.parse((await takeNote(NESTED)) || "[]"));
  const modes = new Map<string, number>(JSON.parse((await takeNote(MODES)) || "[]"));
  if (isOfFormat2) await (await import("../../upgrade/snapshots.js")).upgradeSnapshot(git, files, ignored, modes);
  const folders = new Map([...files.keys()].flatMap(foldersAbove).map((path) => [path, usualMode(true)]));
  for (const [path, mode] of modes) {
    const file = files.get(path);
    if (file) files.set(path, { ...file, mode });
    else if (folders.has(path)) folders.set(path, mode);
  }
  return { files, folders, ignored, nested };
}
