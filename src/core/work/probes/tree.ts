import { existsSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { groupBy } from "../../model/collections.js";
import { digest } from "../../model/json.js";
import { firstFew, quote } from "../../model/wording.js";
import { isWithin, NOTES_ENDING, SNAPSHOTS_ENDING, withoutSideEnding } from "../../platform/location.js";
import { scanFile } from "./file.js";
import { asExclusionIn, isPlainName, parseGlob, readingsOf, type Segment, segmentsInside } from "./globs.js";
import { Ignored } from "./ignored.js";
import { destination, isFolderThere, locate, remembering, unlessMissing } from "./paths.js";
import { found, GONE, type ProbeLook, type ProbeOf, type ProbeReach } from "./surroundings.js";
import { GlobWalk, type Watched } from "./walk.js";

const OWN_FOLDERS = new Set([".git", ".reliance"]);
const SIDE_FILES = ["", "-wal", "-shm", "-journal", SNAPSHOTS_ENDING, NOTES_ENDING];

const isExclusion = (glob: string): boolean => glob.startsWith("!");

/** The files that one look at a tree finds. */
export class TreeListing {
  readonly entries = new Map<string, Watched>();
  /** The names of the links that leave the root, and were not followed. */
  readonly outward = new Set<string>();
  readonly folder: string;
  readonly root: string;
  readonly reach: ProbeReach;
  readonly ignored: Ignored;
  readonly #ledgerFiles: ReadonlySet<string>;
  readonly #scan = remembering(scanFile);

  constructor(folder: string, reach: ProbeReach) {
    this.folder = folder;
    this.root = destination(reach.root);
    this.reach = reach;
    this.ignored = new Ignored(this.root);
    this.#ledgerFiles = new Set(reach.ignore.flatMap((path) => SIDE_FILES.map((ending) => destination(path) + ending)));
  }

  nameOf(...steps: string[]): string {
    return relative(this.folder, resolve(this.folder, ...steps)).replaceAll(sep, "/");
  }

  /** Whether a path is the ledger's or git's. */
  isOwn(real: string, steps = this.nameOf(real)): boolean {
    return this.#ledgerFiles.has(real) || steps.split("/").some((step) => OWN_FOLDERS.has(step));
  }

  /** Adds what a glob matches, and says whether that is anything. */
  async add(glob: string, excluded: readonly string[]): Promise<boolean> {
    const { folder: real, root, reach } = this;
    const fromHere = (path: string): string =>
      this.nameOf(isWithin(reach.root, path) ? join(root, relative(reach.root, path)) : path);
    const parse = (text: string): Segment[] =>
      readingsOf(text).map((reading) => parseGlob(isAbsolute(reading) ? fromHere(reading) : reading));
    const inFolder = (first: readonly Segment[]): Segment[] => segmentsInside(first.map((inside) => ({ inside })));
    const exclusions = inFolder(excluded.flatMap(parse)).map((segment) => asExclusionIn(real, segment));
    const start = {
      name: "",
      real,
      exclusions,
      top: this.ignored.topFor(real),
      isNamed: real !== root && isWithin(root, real),
    };
    // A file's own name may begin with "!".
    const first = parse(glob).filter((segment) => !isExclusion(glob) || isPlainName(segment));
    const walk = new GlobWalk(this);
    // No folder lists "..", so a reading that goes up is followed by itself.
    for (const group of groupBy(first, (segment) => segment.text === ".." && segment).values())
      await walk.run({ ...start, segments: inFolder(group) });
    return walk.hasMatched;
  }

  /** Of the relative names, the contents and the executable bits, so that a moved checkout looks the same. */
  async digestOf(entries: Iterable<Watched>, { modes }: { modes: boolean }): Promise<string> {
    const rows = [];
    for (const { name, path, isLink, file, folder } of [...entries].sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const scanned = file || !isLink ? await this.#scan(file ?? path) : undefined;
      const content = isLink ? unlessMissing(() => readlinkSync(path)) : scanned?.hash;
      // A file that was deleted since the listing counts as not listed.
      if (content === undefined) continue;
      // A link to a link can come to lead elsewhere, and still point where it did.
      const indirectly = folder && folder !== resolve(dirname(path), content) ? [this.nameOf(folder)] : [];
      const behind = file ? [scanned?.hash ?? null] : indirectly;
      rows.push([name, isLink, content, ...behind, ...(modes && scanned?.isExecutable ? [true] : [])]);
    }
    return digest(rows);
  }

  /** Another ledger changes with each step of its own work, and its side files come and go as it is opened. */
  async fingerprint(): Promise<string> {
    const kept: Watched[] = [];
    for (const entry of this.entries.values()) {
      const { path, isLink, file = isLink ? undefined : path } = entry;
      const scanned = file === undefined ? file : await this.#scan(withoutSideEnding(file)).catch(() => undefined);
      if (!scanned?.isLedger) kept.push(entry);
    }
    return this.digestOf(kept, { modes: true });
  }
}

function warningFor(
  { entries, outward, ignored }: TreeListing,
  idle: readonly string[],
  path?: string,
): string | undefined {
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
  const folder = locate(path ?? ".", reach);
  // The walk follows no link out of the root for a model. Here it is told so, and kept from going up or starting outside.
  for (const glob of reach.confined ? given.filter((glob) => !isExclusion(glob)) : [])
    for (const reading of readingsOf(glob)) locate(resolve(folder, reading), reach, glob);
  const globs = given.every(isExclusion) ? ["**", ...given] : given;
  return async (storedIn) => {
    if (!isFolderThere(folder)) return GONE;
    const tree = new TreeListing(folder, reach);
    const idle: string[] = [];
    for (const [at, glob] of globs.entries()) {
      const excluded = globs.slice(at + 1).flatMap((later) => (isExclusion(later) ? later.slice(1) : []));
      if (!(await tree.add(glob, excluded)) && !isExclusion(glob)) idle.push(glob);
    }
    const former =
      storedIn && (await (await import("../../../upgrade/trees.js")).fingerprintsIn(storedIn, tree, globs));
    return found(await tree.fingerprint(), { former, warning: warningFor(tree, idle, path) });
  };
}
