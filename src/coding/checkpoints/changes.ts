import { posix } from "node:path";
import { foldersAbove } from "../folder.js";
import { HOSTS } from "../hooks/hosts/all.js";
import { decodePath, entriesUnder, entryAt, isAmong } from "./disk.js";
import type { FileSnapshot, KeptFile } from "./snapshot.js";
import type { Vault } from "./vault.js";

/** What going back does to one file. One that is `left` differs from the checkpoint, and `why` says why it stays so. */
export interface FileChange {
  readonly path: string;
  readonly change: "restored" | "recreated" | "removed" | "left";
  readonly why?: string;
}

/** The snapshots that a rewind goes by. */
export interface RewindSnapshots {
  readonly present: FileSnapshot;
  readonly wanted: FileSnapshot;
  /** From before an earlier try that was killed. It knows the modes of what that try removed. */
  readonly begun?: FileSnapshot;
}

interface NeverRewound {
  isRuleFile(path: string): boolean;
  isLedger(path: string): Promise<boolean>;
}

const SETTINGS = [".claude/settings.local.json", ...HOSTS.flatMap(({ setup }) => [setup.hooks, setup.servers])];

const IS_NESTED = "it is a submodule or a nested repository, which no checkpoint holds";

/** The mode that a file had, less what the user has closed to others since: 644 then and 600 now give 600. */
export function modeBetween(then: number, now = 0o777): number {
  return then & (0o7700 | now | ((now & 0o044) >> 2));
}

function changeBetween(now: KeptFile | undefined, then: KeptFile | undefined): FileChange["change"] | undefined {
  if (!now || !then) return now ? "removed" : "recreated";
  const isSame = now.blob === then.blob && now.isLink === then.isLink;
  return isSame && now.mode === modeBetween(then.mode, now.mode) ? undefined : "restored";
}

/** Whether something that no snapshot holds stands where a file must go. `leaving` are the inodes that will be removed. */
function isBlocked(folder: string, path: string, leaving: ReadonlySet<bigint>): boolean {
  for (const parent of foldersAbove(path).reverse()) {
    const entry = entryAt(folder, parent);
    if (!entry?.isDirectory()) return entry !== undefined && !leaving.has(entry.ino);
  }
  return entriesUnder(folder, path).some(([, entry]) => !entry.isDirectory() && !leaving.has(entry.ino));
}

function nestedChanges({ present, wanted }: RewindSnapshots): FileChange[] {
  const gone = [...wanted.nested.keys()].filter((path) => !present.nested.has(path));
  const lost = gone.map((path): FileChange => ({ path, change: "left", why: `${IS_NESTED}, and it is gone` }));
  const changed = Array.from(present.nested).flatMap(([path, { commit, isDirty }]): FileChange[] => {
    const then = wanted.nested.get(path);
    const hasMoved = then !== undefined && (then.isDirty || then.commit !== commit);
    const state = isDirty ? "has uncommitted changes" : "has changed since";
    const why = `${IS_NESTED}, and it ${state}`;
    return isDirty || hasMoved ? [{ path, change: "left", why }] : [];
  });
  return [...changed, ...lost];
}

/** The folders that are more open than they were. Their paths end with a slash. */
function openedFolders({ present, wanted }: RewindSnapshots): FileChange[] {
  return Array.from(wanted.folders).flatMap(([path, then]): FileChange[] => {
    const now = present.folders.get(path);
    return now !== undefined && now & ~modeBetween(then, now) & 0o077 ? [{ path: `${path}/`, change: "restored" }] : [];
  });
}

/** What it takes to go from the present to the wanted snapshot. Paths are as git gives them. */
export async function changesOn(
  vault: Vault,
  snapshots: RewindSnapshots,
  exceptions: NeverRewound,
): Promise<FileChange[]> {
  const { present, wanted } = snapshots;
  const { folder } = vault.repository;
  const contentOf = async (kept?: KeptFile): Promise<string> =>
    kept ? vault.git(["cat-file", "blob", kept.blob]) : "";

  // If the ignored `old/key` is gone, then `new/key` may be that very file, of which no checkpoint has a copy.
  const missing = new Set([...wanted.ignored].flatMap((path) => (entryAt(folder, path) ? [] : posix.basename(path))));

  async function reasonToLeave(path: string, change: FileChange["change"]): Promise<string | undefined> {
    if (exceptions.isRuleFile(decodePath(path)))
      return change === "recreated" ? "it held rules, so it stays deleted" : "it holds rules";
    if (change === "removed" && isAmong(wanted.ignored, path)) return "it was ignored then";
    if (change === "removed" && path.split("/").some((name) => missing.has(name)))
      return "it may have been ignored then, in another folder";
    if (change === "recreated" && isAmong(present.ignored, path) && entryAt(folder, path))
      return "it is ignored, or was until a rewind";
    if (change === "recreated" && foldersAbove(path).some((up) => present.nested.has(up)))
      return "it is in a submodule";
    if (!SETTINGS.some((name) => `/${path}`.endsWith(`/${name}`))) return undefined;
    const both = (await contentOf(present.files.get(path))) + (await contentOf(wanted.files.get(path)));
    return both.includes("reliance") ? "it holds the settings of reliance" : undefined;
  }

  const changes: FileChange[] = [];
  for (const path of [...new Set([...present.files.keys(), ...wanted.files.keys()])].sort()) {
    const change = changeBetween(present.files.get(path), wanted.files.get(path));
    if (!change || (await exceptions.isLedger(path))) continue;
    const why = await reasonToLeave(path, change);
    changes.push(why ? { path, change: "left", why } : { path, change });
  }
  // By inode, since where case does not count, a file that is leaving answers to the name of one that is coming.
  const leaving = new Set(
    changes.flatMap(({ path, change }) => (change === "removed" && entryAt(folder, path)?.ino) || []),
  );
  const possible = changes.map((each): FileChange => {
    const isLeft = each.change === "recreated" && isBlocked(folder, each.path, leaving);
    return isLeft ? { ...each, change: "left", why: "something that no checkpoint holds is in its place" } : each;
  });
  return [...possible, ...openedFolders(snapshots), ...nestedChanges(snapshots)];
}
