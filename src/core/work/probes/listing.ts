import { lstat, readdir } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import { callbackify } from "node:util";
import { globby, type Options } from "globby";
import { isWithin, SNAPSHOTS_ENDING } from "../../platform/location.js";
import { gitignoreOf } from "./gitignore.js";
import { destination, ifMissing, locate } from "./paths.js";
import type { Reach } from "./surroundings.js";

export const OWN_FOLDERS = new Set([".git", ".reliance"]);
const SIDE_FILES = ["", "-wal", "-shm", "-journal", SNAPSHOTS_ENDING];

export interface Entry {
  /** Relative to the tree's folder, with forward slashes. */
  readonly name: string;
  readonly path: string;
  readonly isLink: boolean;
}

/** The real paths of the ledgers, and of their side files. */
export async function ledgerFilesOf({ ignore }: Reach): Promise<Set<string>> {
  const ledgers = await Promise.all(ignore.map(destination));
  return new Set(ledgers.flatMap((path) => SIDE_FILES.map((ending) => path + ending)));
}

async function exclusions(
  folder: string,
  reach: Reach,
): Promise<(path: string, isFolder: boolean) => Promise<boolean>> {
  const root = await destination(reach.root);
  const ledgerFiles = await ledgerFilesOf(reach);
  const project = gitignoreOf(root);
  // Whoever names an ignored folder, such as dist, means its files.
  const isIgnored = isWithin(root, folder) && !(await project(folder, true)) ? project : gitignoreOf(folder);
  const isOwn = (path: string): boolean =>
    relative(folder, path)
      .split(sep)
      .some((step) => OWN_FOLDERS.has(step));
  return async (path, isFolder) => ledgerFiles.has(path) || isOwn(path) || isIgnored(path, isFolder);
}

/**
 * The files and links that format 1 watched, by name: none that `.gitignore` matches, and none behind a link.
 * Stored fingerprints were made from this list, so what it holds must never change.
 */
export async function listTree(folder: string, globs: readonly string[], reach: Reach): Promise<Entry[]> {
  const isLeftOut = await exclusions(folder, reach);
  const confine = async (path: string): Promise<unknown> =>
    reach.confined && locate(path, reach, relative(folder, path));
  // Braces and links can hide where a glob leads, so the guard stands where the disk is read.
  const fs = {
    readdir: callbackify(async (path: string, _options: unknown) => {
      await confine(path);
      if (await isLeftOut(resolve(path), true)) return [];
      return (await readdir(path, { withFileTypes: true }).catch(ifMissing)) ?? [];
    }),
    lstat: callbackify(async (path: string) => {
      await confine(dirname(path));
      return lstat(path);
    }),
  } as unknown as Options["fs"];
  const patterns = globs.every((glob) => glob.startsWith("!")) ? ["**", ...globs] : globs;
  const options = { cwd: folder, fs, dot: true, onlyFiles: false, followSymbolicLinks: false };
  const entries: Entry[] = [];
  for (const { path: match, dirent } of await globby(patterns, { ...options, objectMode: true })) {
    const [path, isLink] = [resolve(folder, match), dirent.isSymbolicLink()];
    if (!(dirent.isFile() || isLink) || (await isLeftOut(path, false))) continue;
    entries.push({ name: relative(folder, path).split(sep).join("/"), path, isLink });
  }
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}
