import { chmodSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { asText, listIn, listOf, type Repository, withPrivateGit } from "./git.js";
import { entryAt, foldersOf, IGNORED, onDisk, PRIVATE } from "./snapshot.js";

/** What going back does to one file. One that is `left` differs from the checkpoint, and `why` says why it stays so. */
export interface FileChange {
  readonly path: string;
  readonly change: "restored" | "recreated" | "removed" | "left";
  readonly why?: string;
}

const CHANGES: Record<string, FileChange["change"]> = { A: "recreated", D: "removed", M: "restored", T: "restored" };

/** Whether something that no snapshot holds stands where a file must go. `leaving` are the inodes that will be removed. */
function isBlocked(folder: string, path: string, leaving: ReadonlySet<bigint>): boolean {
  for (const parent of foldersOf(path).reverse()) {
    const entry = entryAt(folder, parent);
    if (!entry?.isDirectory()) return entry !== undefined && !leaving.has(entry.ino);
  }
  const waiting = [path];
  for (const each of waiting) {
    const entry = entryAt(folder, each);
    if (entry?.isDirectory())
      for (const name of readdirSync(onDisk(folder, each), "latin1")) waiting.push(`${each}/${name}`);
    else if (entry && !leaving.has(entry.ino)) return true;
  }
  return false;
}

/**
 * What it takes to go from the `present` snapshot to an older one. Paths are as git gives them.
 * `begun` is the snapshot from before an earlier try, which may have restored a `.gitignore` already.
 */
export function changesBetween(
  repository: Repository,
  { present, wanted, begun }: { present: string; wanted: string; begun?: string },
  { isRuleFile, isLedger }: { isRuleFile: (path: string) => boolean; isLedger: (path: string) => boolean },
): Promise<FileChange[]> {
  const { folder } = repository;
  return withPrivateGit(repository, async (git) => {
    const ignoredIn = async (tree?: string): Promise<string[]> =>
      tree ? listIn(await git(["cat-file", "blob", `${tree}:${IGNORED}`])) : [];
    const ignored = new Set([...(await ignoredIn(wanted)), ...(await ignoredIn(begun))]);
    const wasIgnored = (path: string): boolean =>
      ignored.has(path) || foldersOf(path).some((up) => ignored.has(`${up}/`));
    const fields = listIn(await git(["diff-tree", "-r", "-z", "--name-status", present, wanted]));
    const changes: FileChange[] = [];
    for (let at = 0; at < fields.length; at += 2) {
      const [change, path] = [CHANGES[fields[at]], fields[at + 1]];
      if (isLedger(path)) continue;
      if (isRuleFile(asText(path))) changes.push({ path, change: "left", why: "it holds rules" });
      else if (change === "removed" && wasIgnored(path))
        changes.push({ path, change: "left", why: "it was ignored then" });
      else changes.push({ path, change });
    }
    // By inode, since where case does not count, a file that is leaving answers to the name of one that is coming.
    const leaving = new Set(
      changes.flatMap(({ path, change }) => (change === "removed" && entryAt(folder, path)?.ino) || []),
    );
    return changes.map((each): FileChange => {
      const isLeft = each.change === "recreated" && isBlocked(folder, each.path, leaving);
      return isLeft ? { ...each, change: "left", why: "something that no checkpoint holds is in its place" } : each;
    });
  });
}

function removeIfEmpty(path: Buffer): void {
  try {
    if (path.toString() !== process.cwd()) rmdirSync(path);
  } catch {
    // It still holds something.
  }
}

/** Carries the changes out. Doing so again after a kill finishes the job. */
export function restore(repository: Repository, wanted: string, changes: readonly FileChange[]): Promise<void> {
  const { folder } = repository;
  const pathsThat = (...kinds: FileChange["change"][]): string[] =>
    changes.filter(({ change }) => kinds.includes(change)).map(({ path }) => path);
  return withPrivateGit(repository, async (git) => {
    await git(["read-tree", wanted]);
    for (const path of pathsThat("removed")) {
      rmSync(onDisk(folder, path), { force: true });
      for (const parent of foldersOf(path)) removeIfEmpty(onDisk(folder, parent));
    }
    const written = pathsThat("restored", "recreated");
    const replaced = written.map((path) => ({ path, old: entryAt(folder, path) }));
    const modes = new Map<string, number>(JSON.parse(await git(["cat-file", "blob", `${wanted}:${PRIVATE}`])));
    await git(["checkout-index", "--force", "-z", "--stdin"], listOf(written));
    // git keeps only whether a file can be run, and would let everyone read one that was private.
    for (const { path, old } of replaced) {
      const now = entryAt(folder, path);
      if (!now?.isFile() || !(old?.isFile() || modes.has(path))) continue;
      const access = Number((old?.isFile() ? old : now).mode) & (0o600 | (modes.get(path) ?? 0o666)) & 0o666;
      chmodSync(onDisk(folder, path), Number(now.mode) & 0o100 ? access | ((access & 0o444) >> 2) : access);
    }
  });
}
