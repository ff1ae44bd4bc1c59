import { dirname, resolve } from "node:path";
import { globby } from "globby";
import type { TreeDigest } from "../core/work/probes/tree.js";
import type { TreeListing, Watched } from "../core/work/probes/walk.js";

/** The files and links that format 1 watched: what globby lists, with none that `.gitignore` matches. */
async function listedInFormat1(tree: TreeListing, globs: readonly string[]): Promise<Watched[]> {
  const { folder, ignored } = tree;
  const options = { dot: true, onlyFiles: false, followSymbolicLinks: false, suppressErrors: true };
  const top = ignored.topFor(folder);
  // It throws for a glob that leads through a file, as it did then.
  const matches = await globby(globs, { ...options, cwd: folder, objectMode: true }).catch(() => []);
  return matches.flatMap(({ path: match, dirent }) => {
    const [name, path, isLink] = [tree.nameOf(match), resolve(folder, match), dirent.isSymbolicLink()];
    const isLeftOut = tree.isOwn(path) || tree.isOwn(dirname(path)) || ignored.matches(top, path, false);
    return (dirent.isFile() || isLink) && !isLeftOut ? [{ name, path, isLink }] : [];
  });
}

/**
 * What an earlier format would store for a tree as it is now. Neither saw executable bits, or left other ledgers out.
 * Format 2 watched what is watched today and all that format 1 did, unless an exclusion may have named a path such as
 * `app/[slug]`, which format 1 took for a pattern.
 */
export async function fingerprintsIn(
  format: 1 | 2,
  tree: TreeListing,
  globs: readonly string[],
  digestOf: TreeDigest,
): Promise<string[]> {
  const first = await listedInFormat1(tree, globs);
  const kept = globs.some((glob) => /^!.*[[({|]/s.test(glob))
    ? []
    : first.filter(({ name }) => !tree.entries.has(name));
  const listed =
    format === 1 ? first : [...new Map(kept.map((entry) => [entry.name, entry])).values(), ...tree.entries.values()];
  // Where a format could not read a tree, it stored nothing.
  return digestOf(listed, { isOlderFormat: true }).then(
    (fingerprint) => [fingerprint],
    () => [],
  );
}
