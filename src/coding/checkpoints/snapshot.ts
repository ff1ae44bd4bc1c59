import { type BigIntStats, cpSync, existsSync, lstatSync, realpathSync, renameSync, rmSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { shortDigest } from "../../agent/names.js";
import { asBytes, type Git, listIn, listOf, type Repository, withPrivateGit } from "./git.js";

/** Where a snapshot lists the paths that were there and ignored. No real file is kept from this folder. */
export const IGNORED = ".reliance/ignored";
/** Where it lists, as JSON, the path and mode of each file that not everyone may read. */
export const PRIVATE = ".reliance/private";

export const onDisk = (folder: string, path: string): Buffer => Buffer.from(`${asBytes(folder)}/${path}`, "latin1");

export function foldersOf(path: string): string[] {
  const folders: string[] = [];
  for (let up = posix.dirname(path); up !== "."; up = posix.dirname(up)) folders.push(up);
  return folders;
}

export function entryAt(folder: string, path: string): BigIntStats | undefined {
  try {
    return lstatSync(onDisk(folder, path), { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** A ledger that went back with the files would forget its effects. */
export function isLedgers({ folder }: Repository, ledgerFile: string | undefined): (path: string) => boolean {
  const file = ledgerFile && asBytes(relative(realpathSync(folder), realpathSync(ledgerFile)).replaceAll(sep, "/"));
  return (path) => /(^|\/)\.reliance\//.test(path) || path.replace(/-(wal|shm|journal|snapshots\/[^/]+)$/, "") === file;
}

/** The files and links that git tracks or would offer to. Submodules and nested repositories are folders, and stay out. */
async function filesIn(repository: Repository, ledgerFile: string | undefined): Promise<string[]> {
  const { folder, git } = repository;
  const listed = new Set(listIn(await git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])));
  const folders = new Set([...listed].flatMap(foldersOf));
  const replaced = new Set([...folders].filter((each) => !entryAt(folder, each)?.isDirectory()));
  const isLedger = isLedgers(repository, ledgerFile);
  return [...listed].filter((path) => {
    const entry =
      isLedger(path) || foldersOf(path).some((each) => replaced.has(each)) ? undefined : entryAt(folder, path);
    return entry?.isFile() || entry?.isSymbolicLink();
  });
}

function privateAmong(folder: string, files: readonly string[]): [path: string, mode: number][] {
  return files
    .map((path): [string, number] => [path, Number(entryAt(folder, path)?.mode ?? 0o666) & 0o666])
    .filter(([, mode]) => (mode & 0o044) !== 0o044);
}

async function writeTree(git: Git, files: readonly string[], lists: Record<string, string>): Promise<string> {
  const wanted = new Set(files);
  const gone = listIn(await git(["ls-files", "-z"])).filter((path) => !wanted.has(path));
  await git(["update-index", "--force-remove", "-z", "--stdin"], listOf(gone));
  await git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], listOf(files));
  for (const [path, list] of Object.entries(lists)) {
    const blob = (await git(["hash-object", "-w", "--stdin"], list)).trim();
    await git(["update-index", "--add", "--replace", "--cacheinfo", `100644,${blob},${path}`]);
  }
  return (await git(["write-tree"])).trim();
}

/** Stores the project's files as git objects, and gives the id of their tree. */
export async function snapshot(repository: Repository, ledgerFile: string | undefined): Promise<string> {
  // With the last snapshot's index, git reads only the files that have changed.
  const cache = join(repository.gitFolder, `reliance-index-${shortDigest(repository.place, 8)}`);
  return withPrivateGit(repository, async (git, index) => {
    const files = await filesIn(repository, ledgerFile);
    const ignored = await repository.git([
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--directory",
    ]);
    const lists = { [IGNORED]: ignored, [PRIVATE]: JSON.stringify(privateAmong(repository.folder, files)) };
    if (existsSync(cache)) cpSync(cache, index, { preserveTimestamps: true });
    const tree = await writeTree(git, files, lists).catch(() => {
      // git may have pruned objects that only the old index knew of.
      rmSync(index, { force: true });
      return writeTree(git, files, lists);
    });
    renameSync(index, cache);
    return tree;
  });
}
