import { readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { getOrMake } from "../../model/collections.js";
import { RelianceError } from "../../model/errors.js";
import { quote } from "../../model/wording.js";
import { ifPossible, unlessMissing } from "../../platform/disk.js";
import { isWithin } from "../../platform/location.js";
import { inMainCheckout } from "../../platform/worktree.js";
import { type ProbeReach, Unreadable } from "./surroundings.js";

// The disk is asked at once, and not through the thread pool, which would cost several times as much for each file.

const MOST_LINKS = 40;

/** Like `realpath`, but also for a path that is not there yet, or a link to one. */
export function destination(path: string): string {
  const missing: string[] = [];
  for (let known = resolve(path), links = 0; links <= MOST_LINKS; ) {
    const real = ifPossible(() => realpathSync.native(known));
    if (real !== undefined || known === dirname(known)) return join(real ?? known, ...missing);
    const target = ifPossible(() => readlinkSync(known));
    if (target === undefined) missing.unshift(basename(known));
    else links++;
    known = target === undefined ? dirname(known) : resolve(realpathSync.native(dirname(known)), target);
  }
  throw Object.assign(new Unreadable("Its symbolic links form a loop."), { code: "ELOOP" });
}

/** Where a probe's path really leads. `named` is what to call it in a refusal. */
export function realPathOf(path: string, { root, confined }: ProbeReach, named = path): string {
  const real = destination(resolve(root, path));
  const home = confined && destination(root);
  // The project's linked worktrees are part of it, wherever they are.
  if (home && !isWithin(home, real) && !isWithin(home, inMainCheckout(real))) {
    throw new RelianceError("authority", `${quote(named)} leaves the project's folder, which a model's probe may not.`);
  }
  return real;
}

/** Whether a folder is still there. */
export function isFolderThere(path: string): boolean {
  const stats = unlessMissing(() => statSync(path));
  if (stats && !stats.isDirectory()) throw new Unreadable("It is not a folder.");
  return stats !== undefined;
}

/** The paths, and every folder above them. */
export function withFolders(paths: Iterable<string>): Set<string> {
  const all = new Set(paths);
  for (const path of all) all.add(dirname(path));
  return all;
}

/** Remembers the answer for each path. */
export function remembering<T>(answer: (path: string) => T): (path: string) => T {
  const known = new Map<string, T>();
  return (path) => getOrMake(known, path, () => answer(path));
}
