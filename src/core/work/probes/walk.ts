import { type Dirent, lstatSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import fsWalk from "@nodelib/fs.walk";
import { isWithin } from "../../platform/location.js";
import {
  asExclusionIn,
  isPlainName,
  matchesOf,
  type Segment,
  type SegmentMatch,
  segmentsInside,
  takesContents,
} from "./globs.js";
import { destination, ifPossible, isMissing, unlessMissing, withFolders } from "./paths.js";
import type { TreeListing } from "./tree.js";

/** A file or a link that a tree watches. */
export interface Watched {
  /** Relative to the tree's folder, with forward slashes. */
  readonly name: string;
  readonly path: string;
  readonly isLink: boolean;
  /** The real path of the file behind a link. */
  readonly file?: string;
  /** The real path of the folder behind a link, if its files are listed under other names. */
  readonly folder?: string;
}

/** A folder that a glob leads into. */
interface GlobFolder {
  readonly name: string;
  readonly real: string;
  readonly segments: readonly Segment[];
  readonly exclusions: readonly Segment[];
  /** The folder from which `.gitignore` files count. */
  readonly top: string;
  /** The glob spells its name out. */
  readonly isNamed: boolean;
}

/** What a glob makes of one entry of a folder. */
interface Selected extends Pick<GlobFolder, "name" | "real" | "top"> {
  readonly matches: readonly SegmentMatch[];
  readonly excluding: readonly SegmentMatch[];
  /** git ignores it, so only the matches that name it count, unless git tracks it all the same. */
  readonly isIgnored: boolean;
}

type LinkedFolder = GlobFolder & { readonly link: string };

const isNamed = (match: SegmentMatch): boolean => match.isNamed;
const isLast = (match: SegmentMatch): boolean => match.isLast;
const idsOf = (segments: readonly Segment[]): number[] => segments.map(({ id }) => id).sort();
const keyOf = ({ real, segments, exclusions, top, isNamed }: GlobFolder): string =>
  [real, idsOf(segments), idsOf(exclusions), top, isNamed].join("\0");

/** Names are looked up where that will do: the disk may ignore their case, and the folder may not be listable. */
const needsListing = ({ segments }: GlobFolder): boolean => !segments.every(isPlainName);

/** Of two links to one folder, the first has its files. Stored fingerprints were made in this order. */
function inOrderOfLinks({ name: a }: GlobFolder, { name: b }: GlobFolder): number {
  const [first, second] = [a, b].map((name) => name.slice(0, name.lastIndexOf("/") + 1));
  if (first === second) return a < b ? -1 : 1;
  return second.startsWith(first) || (!first.startsWith(second) && first > second) ? -1 : 1;
}

/** Adds what one glob matches to a tree: through links too, and less what git ignores. */
export class GlobWalk {
  hasMatched = false;
  readonly #tree: TreeListing;
  readonly #waiting: GlobFolder[] = [];
  readonly #linked: LinkedFolder[] = [];
  /** No folder is read twice for the same segments, which ends loops, and keeps a web of links from multiplying the work. */
  readonly #seen = new Set<string>();

  constructor(tree: TreeListing) {
    this.#tree = tree;
  }

  async run(start: GlobFolder): Promise<void> {
    const { entries } = this.#tree;
    // Links wait for the plain folders, so that a file is listed under its own name where it can be.
    const linked = await this.#read(start);
    const repeats: Watched[] = [];
    for (const folder of linked) {
      const { name, real, link, segments } = folder;
      // Going round a loop would shake the exclusions off.
      const isLoop = isWithin(real, link) && segments.every(({ id }) => this.#seen.has(`${real}\0${id}`));
      if (isLoop || this.#seen.has(keyOf(folder))) repeats.push({ name, path: link, isLink: true, folder: real });
      else for (const further of await this.#read(folder)) linked.push(further);
    }
    if (repeats.length === 0) return;
    const holding = withFolders([...entries.values()].map(({ path }) => path));
    for (const repeat of repeats) if (holding.has(repeat.folder as string)) entries.set(repeat.name, repeat);
  }

  #isNew(folder: GlobFolder): boolean {
    if (this.#seen.has(keyOf(folder))) return false;
    for (const { id } of folder.segments) this.#seen.add(`${folder.real}\0${id}`);
    this.#seen.add(keyOf(folder));
    return true;
  }

  /** Lists a folder and those below it, and gives the folders that links there lead to. */
  async #read(start: GlobFolder): Promise<LinkedFolder[]> {
    for (let folder: GlobFolder | undefined = start; folder; folder = this.#waiting.pop()) {
      if (!this.#isNew(folder)) continue;
      if (needsListing(folder)) await this.#walk(folder);
      else await this.#lookUp(folder);
    }
    return this.#linked.splice(0).sort(inOrderOfLinks);
  }

  async #lookUp(folder: GlobFolder): Promise<void> {
    for (const step of new Set(folder.segments.flatMap(({ names }) => names))) {
      const stats = unlessMissing(() => lstatSync(join(folder.real, step)));
      if (stats) await this.#meet(folder, step, stats);
    }
  }

  /** The walker cannot wait for git, so it passes over an ignored folder, and `#meet` comes back to that. */
  async #walk(start: GlobFolder): Promise<void> {
    const folders = new Map([[start.real, start]]);
    const deepFilter = ({ path, name }: fsWalk.Entry): boolean => {
      const selected = this.#select(folders.get(dirname(path)) as GlobFolder, name, true);
      const folder = selected && !selected.isIgnored && this.#enter(selected, selected.matches);
      if (folder && needsListing(folder) && this.#isNew(folder)) folders.set(path, folder);
      return folders.has(path);
    };
    const found = await promisify(fsWalk.walk)(start.real, { deepFilter, errorFilter: isMissing });
    for (const { path, name, dirent } of found) {
      if (!folders.has(path)) await this.#meet(folders.get(dirname(path)) as GlobFolder, name, dirent);
    }
  }

  #select(parent: GlobFolder, step: string, isFolder: boolean): Selected | undefined {
    const { ignored } = this.#tree;
    const excluding = matchesOf(parent.exclusions, step);
    const takesFile = !isFolder && !excluding.some((match) => match.isLast || (match.isNamed && takesContents(match)));
    const takesFolder = !excluding.some(takesContents);
    const matches = matchesOf(parent.segments, step)
      .map(({ isNamed, isLast, inside }) => ({
        isNamed,
        isLast: isLast && takesFile,
        inside: takesFolder ? inside : undefined,
      }))
      .filter(({ isLast, inside }) => isLast || inside);
    const real = join(parent.real, step);
    if (matches.length === 0 || this.#tree.isOwn(real, step)) return undefined;
    const isMatched = ignored.matches(parent.top, real, isFolder);
    // Whoever names a folder that ignores all its own content, as `generated/*` makes it, means that content.
    const isMeant = isMatched && parent.isNamed && ignored.matchesAllIn(parent.top, parent.real);
    const top =
      step === ".." ? ignored.topFor(real) : isMeant || (isMatched && matches.some(isNamed)) ? real : parent.top;
    return {
      name: this.#tree.nameOf(parent.name, step),
      real,
      top,
      matches,
      excluding,
      isIgnored: isMatched && !isMeant,
    };
  }

  #enter({ name, real, top, excluding }: Selected, matches: readonly SegmentMatch[]): GlobFolder {
    const exclusions = segmentsInside(excluding).map((segment) => asExclusionIn(real, segment));
    const isRoot = real === this.#tree.root;
    return {
      name,
      real,
      top,
      exclusions,
      segments: segmentsInside(matches),
      isNamed: matches.some(isNamed) && !isRoot,
    };
  }

  async #meet(
    parent: GlobFolder,
    step: string,
    type: Pick<Dirent, "isFile" | "isDirectory" | "isSymbolicLink">,
  ): Promise<void> {
    const selected = this.#select(parent, step, type.isDirectory());
    if (!selected || (type.isFile() && !selected.matches.some(isLast))) return;
    const { name, real: path, matches: all, isIgnored } = selected;
    const isHidden = isIgnored && !all.every(isNamed) && !(await this.#tree.ignored.isTracked(path));
    const matches = isHidden ? all.filter(isNamed) : all;
    if (matches.length === 0) return;
    if (type.isDirectory()) this.#waiting.push(this.#enter(selected, matches));
    else if (type.isFile()) this.#add({ name, path, isLink: false }, matches);
    else if (type.isSymbolicLink()) this.#follow(selected, matches);
  }

  /** A link is followed inside the root or the tree, and out of them where a user's glob names it. */
  #follow(selected: Selected, matches: readonly SegmentMatch[]): void {
    const { root, folder: home, reach, ignored, outward } = this.#tree;
    const link = { name: selected.name, path: selected.real, isLink: true };
    // Links that form a loop have nothing behind them.
    const real = ifPossible(() => destination(link.path));
    const isOwn = real === undefined || this.#tree.isOwn(real);
    const isInside = isOwn || isWithin(root, real) || isWithin(home, real);
    const stats = !isOwn && (isInside || !reach.confined) ? ifPossible(() => statSync(real)) : undefined;
    const followed = isInside ? matches : matches.filter(isNamed);
    if (real && stats?.isDirectory()) {
      this.#add(
        link,
        matches.filter((match) => !match.isNamed),
      );
      const folder = this.#enter({ ...selected, real, top: ignored.topFor(real) }, followed);
      if (folder.segments.length > 0) this.#linked.push({ ...folder, link: link.path });
      if (matches.some((match) => match.inside && !followed.includes(match))) outward.add(link.name);
    } else if (stats?.isFile() && followed.some(isLast)) this.#add({ ...link, file: real }, matches);
    else {
      this.#add(link, matches);
      if (!isInside && (reach.confined || (stats && matches.some(isLast)))) outward.add(link.name);
    }
  }

  #add(entry: Watched, matches: readonly SegmentMatch[]): void {
    if (!matches.some(isLast)) return;
    this.hasMatched = true;
    if (!this.#tree.entries.get(entry.name)?.file) this.#tree.entries.set(entry.name, entry);
  }
}
