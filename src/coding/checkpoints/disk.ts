import { type BigIntStats, lstatSync, readdirSync } from "node:fs";
import { foldersAbove } from "../folder.js";

// File names need not be UTF-8. So a path here is as git gives it: from the project's folder, one character for each byte.

export const decodePath = (bytes: string): string => Buffer.from(bytes, "latin1").toString();
export const splitAtNuls = (output: string): string[] => output.split("\0").slice(0, -1);
export const joinWithNuls = (names: readonly string[]): string => names.map((name) => `${name}\0`).join("");

/** What `git ls-tree -z` has printed. An entry has a `size` only with `-l`. */
export const entriesOfTree = (output: string) =>
  splitAtNuls(output).map((line) => {
    const [mode, type, id, size] = line.slice(0, line.indexOf("\t")).split(/ +/);
    return { mode, type, id, size: Number(size), path: line.slice(line.indexOf("\t") + 1) };
  });

export const onDisk = (folder: string, path: string): Buffer =>
  Buffer.concat([Buffer.from(folder), Buffer.from(`/${path}`, "latin1")]);

/** Whether a list of git's, in which a folder ends with a slash, covers a path. */
export function isAmong(listed: ReadonlySet<string>, path: string): boolean {
  return listed.size > 0 && (listed.has(path) || foldersAbove(path).some((up) => listed.has(`${up}/`)));
}

export function entryAt(folder: string, path: string): BigIntStats | undefined {
  try {
    return lstatSync(onDisk(folder, path), { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** A path and all below it, each folder before what it holds. No link is followed. */
export function entriesUnder(folder: string, path: string): [path: string, entry: BigIntStats][] {
  const [waiting, found] = [[path], [] as [string, BigIntStats][]];
  for (const each of waiting) {
    const entry = entryAt(folder, each);
    if (entry) found.push([each, entry]);
    if (entry?.isDirectory())
      for (const name of readdirSync(onDisk(folder, each), "latin1")) waiting.push(`${each}/${name}`);
  }
  return found;
}
