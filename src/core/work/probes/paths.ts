import { realpathSync } from "node:fs";
import { readlink, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { RelianceError } from "../../model/errors.js";
import { quote } from "../../model/wording.js";
import { isWithin } from "../../platform/location.js";
import { inMainCheckout } from "../../platform/worktree.js";
import { type Reach, Unreadable } from "./surroundings.js";

const MOST_LINKS = 40;

/** For `catch`: a path that is not there gives `undefined`, and other trouble stays an error. */
export function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT" && error.code !== "ENOTDIR") throw error;
}

/** Not through the thread pool, which would cost several times as much for each of many files. */
function realIfThere(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Like `realpath`, but also for a path that is not there yet, or a link to one. */
export async function destination(path: string): Promise<string> {
  const missing: string[] = [];
  for (let known = resolve(path), links = 0; links <= MOST_LINKS; ) {
    const real = realIfThere(known);
    if (real !== undefined || known === dirname(known)) return join(real ?? known, ...missing);
    const target = await readlink(known).catch(() => undefined);
    if (target === undefined) {
      missing.unshift(basename(known));
      known = dirname(known);
    } else {
      known = resolve(await realpath(dirname(known)), target);
      links++;
    }
  }
  throw new Unreadable("Its symbolic links form a loop.");
}

/** Where a probe's path really leads. `named` is what to call it in a refusal. */
export async function locate(path: string, { root, confined }: Reach, named = path): Promise<string> {
  const real = await destination(resolve(root, path));
  const home = confined ? await destination(root) : undefined;
  // The project's linked worktrees are part of it, wherever they are.
  if (home && !isWithin(home, real) && !isWithin(home, inMainCheckout(real))) {
    throw new RelianceError("authority", `${quote(named)} leaves the project's folder, which a model's probe may not.`);
  }
  return real;
}

/** The real path of a folder, or `undefined` if it is gone. */
export async function locateFolder(path: string | undefined, reach: Reach): Promise<string | undefined> {
  const folder = await locate(path ?? ".", reach);
  const stats = await stat(folder).catch(ifMissing);
  if (stats && !stats.isDirectory()) throw new Unreadable("It is not a folder.");
  return stats && folder;
}

/** The paths, and every folder above them. */
export function withFolders(paths: Iterable<string>): Set<string> {
  const all = new Set(paths);
  for (const path of all) all.add(dirname(path));
  return all;
}
