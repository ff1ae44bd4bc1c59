// Compressing each file anew would be most of the time of a first checkpoint, and git has most of them compressed already.
import { linkSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ifPossible } from "../../core/platform/disk.js";
import { entriesOfTree } from "./disk.js";
import type { Vault } from "./vault.js";

/**
 * Gives the vault its own copy of what the last commit has for these files and their folders, and says which files that
 * is. A loose object is linked, and a packed one copied as it is. Whatever fails here is only stored the slow way.
 */
export async function seedVault({ repository, store }: Vault, paths: ReadonlySet<string>): Promise<string[]> {
  const listing = await repository.git(["ls-tree", "-r", "-t", "-z", "HEAD"]).catch(() => "");
  const entries = entriesOfTree(listing).filter(({ type, path }) => type === "tree" || paths.has(path));
  const wanted = new Set(entries.map(({ id }) => id));
  for (const start of new Set(entries.map(({ id }) => id.slice(0, 2)))) {
    const [from, to] = [repository.shared, store].map((folder) => join(folder, "objects", start));
    const loose = ifPossible(() => readdirSync(from))?.filter((rest) => wanted.delete(start + rest)) ?? [];
    if (loose.length > 0) mkdirSync(to, { recursive: true });
    for (const rest of loose) ifPossible(() => linkSync(`${from}/${rest}`, `${to}/${rest}`));
  }
  const packing = ["pack-objects", "--quiet", "--window=0", join(store, "objects", "pack", "pack")];
  if (wanted.size > 0) await repository.git(packing, `${[...wanted].join("\n")}\n`).catch(() => {});
  return entries.map(({ path }) => path);
}
