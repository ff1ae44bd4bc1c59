import { readlink } from "node:fs/promises";
import { resolve } from "node:path";
import pLimit from "p-limit";
import { digest } from "../../model/json.js";
import type { Sighting } from "../../model/probe.js";
import { hashFile } from "./file.js";
import type { Entry } from "./listing.js";
import { ifMissing, locate, locateFolder } from "./paths.js";
import { found, GONE, type ProbeOf, type Reach } from "./surroundings.js";

// One bound for the process, so that many trees at once do not run out of file handles.
const reading = pLimit(16);

async function list({ path = ".", globs = ["**"] }: ProbeOf<"tree">, reach: Reach): Promise<Entry[] | undefined> {
  if (reach.confined) {
    // The walk is guarded too, but it reaches only what is there today.
    const included = globs.filter((glob) => !glob.startsWith("!"));
    for (const glob of included) await locate(resolve(reach.root, path, glob), reach, glob);
  }
  const folder = await locateFolder(path, reach);
  if (folder === undefined) return undefined;
  const { listTree } = await import("./listing.js");
  return listTree(folder, globs, reach);
}

/** As in git, a link counts by where it points. A file deleted since the listing counts as not listed. */
async function describe({ name, path, isLink }: Entry): Promise<unknown[]> {
  const content = await (isLink ? readlink(path) : hashFile(path)).catch(ifMissing);
  return content === undefined ? [] : [[name, isLink, content]];
}

export async function checkTree(probe: ProbeOf<"tree">, reach: Reach): Promise<void> {
  await locate(probe.path ?? ".", reach);
  if (reach.confined && probe.globs) await list(probe, reach);
}

/** A digest of the relative names and the contents, so that a moved checkout looks the same. */
export async function lookAtTree(probe: ProbeOf<"tree">, reach: Reach): Promise<Sighting> {
  const entries = await list(probe, reach);
  if (entries === undefined) return GONE;
  const described = await Promise.all(entries.map((entry) => reading(describe, entry)));
  return found(digest(described.flat()));
}
