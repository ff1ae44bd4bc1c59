import { type Stats, statSync } from "node:fs";

/** For work on the disk that may well fail, such as reading a file that someone else can remove. */
export function ifPossible<T>(work: () => T, codes?: readonly string[]): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Error && "code" in error && codes?.includes(error.code as string) !== false) return undefined;
    throw error;
  }
}

/** A path that is not there gives `undefined`, and other trouble stays an error. */
export const unlessMissing = <T>(work: () => T): T | undefined => ifPossible(work, ["ENOENT", "ENOTDIR"]);

export const statsOf = (path: string, stat = statSync): Stats | undefined =>
  ifPossible(() => stat(path, { throwIfNoEntry: false }));

export const isPlainFile = (path: string): boolean => statsOf(path)?.isFile() === true;
