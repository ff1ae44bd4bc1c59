// A rewind may bring back a `.gitignore` from before `.env` was in it. The next checkpoint would then copy that file,
// and the next rewind delete it. So what a rewind has uncovered counts as ignored until git tracks it.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entryAt, isAmong, joinWithNuls, splitAtNuls } from "./disk.js";
import type { Vault } from "./vault.js";

/** Call this before a `.gitignore` is rewound. */
export function keepIgnored({ fileOf, scratch }: Vault, paths: Iterable<string>): void {
  writeFileSync(join(scratch, "ignored"), joinWithNuls([...paths]), { encoding: "latin1", flush: true });
  renameSync(join(scratch, "ignored"), fileOf("ignored"));
}

/** The untracked files and folders that git ignores, and those that it did until a rewind. */
export async function ignoredNow(vault: Vault): Promise<Set<string>> {
  const [{ folder, git }, file] = [vault.repository, vault.fileOf("ignored")];
  const listed = splitAtNuls(
    await git(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
  );
  // git also lists a folder that merely holds nothing but ignored files, and then goes on to list those.
  const ignored = new Set(listed.filter((path, at) => !(path.endsWith("/") && listed[at + 1]?.startsWith(path))));
  const kept = existsSync(file) ? splitAtNuls(readFileSync(file, "latin1")) : [];
  const uncovered = kept.filter((path) => !isAmong(ignored, path) && entryAt(folder, path));
  if (uncovered.length < kept.length) keepIgnored(vault, uncovered);
  return new Set([...ignored, ...uncovered]);
}
