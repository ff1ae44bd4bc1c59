import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join, posix } from "node:path";
import { ifPossible } from "../../core/platform/disk.js";
import { foldersAbove } from "../folder.js";
import { type FileChange, modeBetween, type RewindSnapshots } from "./changes.js";
import { entriesUnder, entryAt, joinWithNuls, onDisk } from "./disk.js";
import { ignoredNow, keepIgnored } from "./ignored.js";
import type { KeptFile } from "./snapshot.js";
import type { Vault } from "./vault.js";

// An editor may save at any moment, and this process may be killed at any. So nothing here writes over a file, and
// none is removed unless it is seen to be what the safety checkpoint holds.

/** The id that git gives to what is there. */
async function blobOf(file: Buffer, entry: fs.BigIntStats, hashName: string): Promise<string | undefined> {
  const hash = createHash(hashName).update(`blob ${entry.size}\0`);
  if (entry.isSymbolicLink()) hash.update(fs.readlinkSync(file, "buffer"));
  else if (entry.isFile()) for await (const piece of fs.createReadStream(file)) hash.update(piece);
  else return undefined;
  return hash.digest("hex");
}

function linkOrCopy(from: Buffer, to: Buffer): void {
  try {
    fs.linkSync(from, to);
  } catch {
    // Another file system, or one without hard links.
    fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL);
  }
}

/** Gives a file or a link another name, unless that name is taken. */
function placeAt(from: Buffer, to: Buffer): boolean {
  try {
    if (fs.lstatSync(from).isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, "buffer"), to);
    else linkOrCopy(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
  fs.unlinkSync(from);
  return true;
}

/** Removes a file if it is as it was saved, and says whether its place is free. */
async function removeSaved({ repository }: Vault, path: string, saved: KeptFile): Promise<boolean> {
  const { folder, hashName } = repository;
  const [file, before] = [onDisk(folder, path), entryAt(folder, path)];
  if (!before) return true;
  if ((await blobOf(file, before, hashName)) !== saved.blob) return false;
  // Under another name it can be looked at once more, with no save to come between the look and the removal.
  const aside = posix.join(posix.dirname(path), `reliance-${randomUUID().slice(0, 8)}.saved`);
  fs.renameSync(file, onDisk(folder, aside));
  const after = entryAt(folder, aside);
  const isSame = after?.ino === before.ino && after.size === before.size && after.mtimeNs === before.mtimeNs;
  if (isSame) fs.unlinkSync(onDisk(folder, aside));
  else placeAt(onDisk(folder, aside), file);
  return isSame;
}

/** Makes the folders on the way to a file, none more open than it was. It fails if something else is in the way. */
function makeWay(folder: string, path: string, { wanted, begun }: RewindSnapshots): boolean {
  return foldersAbove(path)
    .reverse()
    .every((parent) => {
      const entry = entryAt(folder, parent);
      if (entry && !entry.isDirectory()) return false;
      const now = entry ? Number(entry.mode) & 0o7777 : begun?.folders.get(parent);
      const mode = modeBetween(wanted.folders.get(parent) as number, now) | 0o700;
      if (!entry) fs.mkdirSync(onDisk(folder, parent), mode);
      if (!entry || mode !== now) ifPossible(() => fs.chmodSync(onDisk(folder, parent), mode));
      return true;
    });
}

/** Carries the changes out, and says what came of each. Doing so again after a kill finishes the job. */
export async function restore(
  vault: Vault,
  tree: string,
  snapshots: RewindSnapshots,
  changes: readonly FileChange[],
): Promise<FileChange[]> {
  const { present, wanted, begun } = snapshots;
  const { folder } = vault.repository;
  const pathsThat = (...kinds: FileChange["change"][]): string[] =>
    changes.filter(({ change }) => kinds.includes(change)).map(({ path }) => path);
  const written = pathsThat("restored", "recreated").filter((path) => wanted.files.has(path));
  // The files get their modes in a private folder, before anyone can see them.
  const staging = join(vault.scratch, "files");
  await vault.git(["read-tree", tree]);
  await vault.git(["checkout-index", `--prefix=${staging}/`, "-z", "--stdin"], joinWithNuls(written));
  keepIgnored(vault, present.ignored);

  const overtaken = new Set<string>();
  for (const path of pathsThat("removed")) {
    if (!(await removeSaved(vault, path, present.files.get(path) as KeptFile))) overtaken.add(path);
    for (const parent of foldersAbove(path)) {
      const isNeeded = wanted.folders.has(parent) || onDisk(folder, parent).toString() === process.cwd();
      if (!isNeeded) ifPossible(() => fs.rmdirSync(onDisk(folder, parent)));
    }
  }
  for (const path of pathsThat("restored")) if (path.endsWith("/")) makeWay(folder, `${path}.`, snapshots);
  for (const path of written) {
    const [staged, saved, kept] = [onDisk(staging, path), present.files.get(path), wanted.files.get(path) as KeptFile];
    const [old, latest] = [entryAt(folder, path), saved ?? begun?.files.get(path)];
    if (!kept.isLink) {
      if (old?.isFile()) ifPossible(() => fs.chownSync(staged, Number(old.uid), Number(old.gid)));
      fs.chmodSync(staged, modeBetween(kept.mode, latest?.mode));
    }
    // Folders that hold nothing but folders may stand in its place.
    for (const [each] of entriesUnder(folder, path).reverse()) ifPossible(() => fs.rmdirSync(onDisk(folder, each)));
    const isFree = makeWay(folder, path, snapshots) && (!saved || (await removeSaved(vault, path, saved)));
    if (!isFree || !placeAt(staged, onDisk(folder, path))) overtaken.add(path);
  }
  // What git still ignores need not be remembered.
  await ignoredNow(vault);
  return changes.map((each) =>
    overtaken.has(each.path) ? { path: each.path, change: "left", why: "it changed during the rewind" } : each,
  );
}
