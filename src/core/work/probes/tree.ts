import { existsSync, readlinkSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { digest } from "../../model/json.js";
import { firstFew, quote } from "../../model/wording.js";
import { unlessMissing } from "../../platform/disk.js";
import { withoutSideEnding } from "../../platform/location.js";
import { scanFile } from "./file.js";
import { isExclusion, readingsOf } from "./globs.js";
import { isFolderThere, realPathOf, remembering } from "./paths.js";
import { found, GONE, type ProbeLook, type ProbeOf, type ProbeReach } from "./surroundings.js";
import { TreeListing, type Watched } from "./walk.js";

/** Of the relative names, the contents and the executable bits, so that a moved checkout looks the same. */
export type TreeDigest = (entries: Iterable<Watched>, options?: { readonly isOlderFormat: boolean }) => Promise<string>;

/** It reads each file once, however many of the lists that it is given hold that. */
function digester(tree: TreeListing): TreeDigest {
  const scan = remembering(scanFile);
  return async (entries, { isOlderFormat } = { isOlderFormat: false }) => {
    const rows = [];
    for (const entry of [...entries].sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const { name, path, isLink, folder, file = isLink ? undefined : path } = entry;
      // Another ledger changes with each step of its own work, and its side files come and go as it is opened.
      const main = file && !isOlderFormat ? await scan(withoutSideEnding(file)).catch(() => undefined) : undefined;
      if (main?.isLedger) continue;
      const scanned = file === undefined ? file : await scan(file);
      const content = isLink ? unlessMissing(() => readlinkSync(path)) : scanned?.hash;
      // A file that was deleted since the listing counts as not listed.
      if (content === undefined) continue;
      // A link to a link can come to lead elsewhere, and still point where it did.
      const indirectly = folder && folder !== resolve(dirname(path), content) ? [tree.nameOf(folder)] : [];
      const behind = entry.file ? [scanned?.hash ?? null] : indirectly;
      rows.push([name, isLink, content, ...behind, ...(!isOlderFormat && scanned?.isExecutable ? [true] : [])]);
    }
    return digest(rows);
  };
}

function warningFor(
  { entries, matched, outward, ignored }: TreeListing,
  globs: readonly string[],
  path?: string,
): string | undefined {
  const idle = globs.filter((glob, at) => !isExclusion(glob) && !matched.has(at));
  // Such a name is read with a replacement character, and then opens no file.
  const garbled = [...entries.values()].filter(({ name, path }) => name.includes("\uFFFD") && !existsSync(path));
  const where = path === undefined ? "" : ` in ${quote(path)}`;
  const sentences = [
    idle.length > 0 && `No file${where} matches ${firstFew(idle, 20)}, apart from any that are ignored or excluded.`,
    outward.size > 0 &&
      `Nothing is watched behind links that leave the project's folder: ${firstFew([...outward].sort())}.`,
    garbled.length > 0 &&
      `Files whose names are not UTF-8 are not watched: ${firstFew(garbled.map(({ name }) => name).sort())}.`,
    ignored.trouble && `Tracked files that .gitignore matches are not watched, because ${ignored.trouble}`,
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}

export function aimAtTree({ path, globs: given = [] }: ProbeOf<"tree">, reach: ProbeReach): ProbeLook {
  const folder = realPathOf(path ?? ".", reach);
  // The walk follows no link out of the root for a model. Here it is told so, and kept from going up or starting outside.
  for (const glob of reach.confined ? given.filter((glob) => !isExclusion(glob)) : [])
    for (const reading of readingsOf(glob)) realPathOf(resolve(folder, reading), reach, glob);
  const globs = given.every(isExclusion) ? ["**", ...given] : given;
  return async (storedIn) => {
    if (!isFolderThere(folder)) return GONE;
    const tree = await new TreeListing(folder, reach).list(globs);
    const digestOf = digester(tree);
    const former =
      storedIn && (await (await import("../../../upgrade/trees.js")).fingerprintsIn(storedIn, tree, globs, digestOf));
    return found(await digestOf(tree.entries.values()), { former, warning: warningFor(tree, globs, path) });
  };
}
