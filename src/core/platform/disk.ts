import { type Stats, statSync } from "node:fs";

/** For work on the disk that may well fail, such as reading a file that someone else can remove. */
export function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Error && "code" in error) return undefined;
    throw error;
  }
}

export const statsOf = (path: string, stat = statSync): Stats | undefined =>
  ifPossible(() => stat(path, { throwIfNoEntry: false }));

export const isPlainFile = (path: string): boolean => statsOf(path)?.isFile() === true;
