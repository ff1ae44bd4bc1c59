import { type Dirent, lstatSync, readdirSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { ifPossible, unlessMissing } from "../../platform/disk.js";
import { isWithin, NOTES_ENDING, SNAPSHOTS_ENDING } from "../../platform/location.js";
import {
  amongNames,
  type EntryMatches,
  type GlobMatch,
  matchEntry,
  parseGlobs,
  type Segment,
  withSkipped,
} from "./globs.js";
import { Ignored } from "./ignored.js";
import { destination, withFolders } from "./paths.js";
import type { ProbeReach } from "./surroundings.js";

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

/** A folder to read, and the globs that lead into it. */
interface FolderVisit {
  readonly name: string;
  readonly real: string;
  readonly segments: readonly Segment[];
  /** The folder from which `.gitignore` files count. */
  readonly top: string;
  /** The globs spell its name out. */
  readonly isNamed: boolean;
  /** Where the link is, if one led here. */
  readonly link?: string;
}

type EntryType = Pick<Dirent, "isFile" | "isDirectory" | "isSymbolicLink">;

const OWN_FOLDERS = new Set([".git", ".reliance"]);
const SIDE_FILES = ["", "-wal", "-shm", "-journal", SNAPSHOTS_ENDING, NOTES_ENDING];

const isNamed = (match: GlobMatch): boolean => match.isNamed;
const onlyNamed = (all: EntryMatches): EntryMatches => ({
  ...all,
  asFile: all.asFile.filter(isNamed),
  asFolder: all.asFolder.filter(isNamed),
});

/** Names are looked up where that will do: the disk may ignore their case, and the folder may not be listable. */
function entriesOf(real: string, segments: readonly Segment[]): Map<string, EntryType | undefined> {
  const isListed = segments.some(({ syntax, wildcards, isExclusion }) => syntax || (wildcards && !isExclusion));
  const listed = (isListed && unlessMissing(() => readdirSync(real, { withFileTypes: true }))) || [];
  const entries = new Map<string, EntryType | undefined>(
    listed.sort((a, b) => (a.name < b.name ? -1 : 1)).map((entry) => [entry.name, entry]),
  );
  for (const name of segments.flatMap(({ names, isExclusion }) => (isExclusion ? [] : names))) {
    // No folder lists "..".
    if (!isListed || name === "..")
      entries.set(
        name,
        unlessMissing(() => lstatSync(join(real, name))),
      );
  }
  return entries;
}

/** The files that one look at a tree finds: those that its globs match, through links too, less what git ignores. */
export class TreeListing {
  readonly entries = new Map<string, Watched>();
  /** The places in the list of the globs that matched something. */
  readonly matched = new Set<number>();
  /** The names of the links that leave the root, and were not followed. */
  readonly outward = new Set<string>();
  readonly folder: string;
  readonly ignored: Ignored;
  readonly #root: string;
  readonly #reach: ProbeReach;
  readonly #ledgerFiles: ReadonlySet<string>;
  readonly #folders: FolderVisit[] = [];
  /** These wait for the plain folders, so that a file is listed under its own name where it can be. */
  readonly #linked: FolderVisit[] = [];

  constructor(folder: string, reach: ProbeReach) {
    this.folder = folder;
    this.#root = destination(reach.root);
    this.#reach = reach;
    this.ignored = new Ignored(this.#root);
    this.#ledgerFiles = new Set(reach.ignore.flatMap((path) => SIDE_FILES.map((ending) => destination(path) + ending)));
  }

  nameOf(...steps: string[]): string {
    return relative(this.folder, resolve(this.folder, ...steps)).replaceAll(sep, "/");
  }

  /** Whether a path is the ledger's or git's. */
  isOwn(real: string): boolean {
    return (
      this.#ledgerFiles.has(real) ||
      this.nameOf(real)
        .split("/")
        .some((step) => OWN_FOLDERS.has(step))
    );
  }

  /** Reads no folder twice for the same globs, which ends loops, and keeps a web of links from multiplying the work. */
  async list(globs: readonly string[]): Promise<this> {
    const [{ folder }, root, givenRoot] = [this, this.#root, this.#reach.root];
    const segments = parseGlobs(globs, (path) => {
      if (!isAbsolute(path)) return path;
      return this.nameOf(isWithin(givenRoot, path) ? join(root, relative(givenRoot, path)) : path);
    });
    const isNamed = folder !== root && isWithin(root, folder);
    this.#linked.push({ name: "", real: folder, segments, top: this.ignored.topFor(folder), isNamed });
    const [seen, repeats] = [new Set<string>(), [] as Watched[]];
    for (const start of this.#linked) {
      for (let visit: FolderVisit | undefined = start; visit; visit = this.#folders.pop()) {
        const { name, real, link, segments, top, isNamed } = visit;
        const whole = [real, [...new Set(segments.map(({ id }) => id))].sort(), top, isNamed].join("\0");
        const included = segments.flatMap(({ id, isExclusion }) => (isExclusion ? [] : `${real}\0${id}`));
        // Going round a loop would shake the exclusions off.
        const isLoop = link !== undefined && isWithin(real, link) && included.every((key) => seen.has(key));
        if (!isLoop && !seen.has(whole)) await this.#read(visit);
        else if (link) repeats.push({ name, path: link, isLink: true, folder: real });
        for (const key of [whole, ...included]) seen.add(key);
      }
    }
    const holding = withFolders(repeats.length > 0 ? [...this.entries.values()].map(({ path }) => path) : []);
    for (const repeat of repeats) if (holding.has(repeat.folder as string)) this.entries.set(repeat.name, repeat);
    return this;
  }

  async #read(visit: FolderVisit): Promise<void> {
    const { ignored } = this;
    const all = withSkipped(visit.segments);
    const entries = entriesOf(visit.real, all);
    const segments = all.map((segment) => amongNames(segment, [...entries.keys()]));
    for (const [step, type] of entries) {
      let matches = matchEntry(segments, step);
      const isFolder = type?.isDirectory() === true;
      const apt = isFolder ? matches.asFolder : matches.asFile.concat(type?.isSymbolicLink() ? matches.asFolder : []);
      const path = join(visit.real, step);
      if (!type || apt.length === 0 || OWN_FOLDERS.has(step) || this.#ledgerFiles.has(path)) continue;
      // Below the tree's folder, which is nearly always, a name needs no working out.
      const name =
        step === ".." || visit.name.startsWith("..")
          ? this.nameOf(visit.name, step)
          : visit.name
            ? `${visit.name}/${step}`
            : step;
      if (step === "..") {
        if (!this.#reach.confined || isWithin(this.#root, path))
          this.#enter(matches, { name, real: path }, ignored.topFor(path));
        continue;
      }
      const isIgnored = ignored.matches(visit.top, path, isFolder);
      // Whoever names a folder that ignores all its own content, as `generated/*` makes it, means that content.
      const isMeant = isIgnored && visit.isNamed && ignored.matchesAllIn(visit.top, visit.real);
      if (isIgnored && !isMeant && !apt.every(isNamed) && !(await ignored.isTracked(path)))
        matches = onlyNamed(matches);
      if (isFolder)
        this.#enter(matches, { name, real: path }, isIgnored ? path : visit.top, isMeant ? path : visit.top);
      else if (type.isFile()) this.#add({ name, path, isLink: false }, matches.asFile);
      else if (type.isSymbolicLink()) this.#follow({ name, path, isLink: true }, matches);
    }
  }

  /** The globs that name a folder go in apart from the others, since less is ignored for them. */
  #enter(
    { asFolder, exclusions }: EntryMatches,
    folder: Pick<FolderVisit, "name" | "real" | "link">,
    namedTop: string,
    top = namedTop,
  ): void {
    for (const isNamed of [true, false]) {
      const included = asFolder.flatMap((match) => (match.isNamed === isNamed ? match.segment : []));
      if (included.length === 0) continue;
      const visit = { ...folder, segments: [...included, ...exclusions], top: isNamed ? namedTop : top };
      (folder.link ? this.#linked : this.#folders).push({ ...visit, isNamed: isNamed && folder.real !== this.#root });
    }
  }

  /** A link is followed inside the root or the tree, and out of them where a user's glob names it. */
  #follow(link: Watched, matches: EntryMatches): void {
    const { asFile, asFolder } = matches;
    const { confined } = this.#reach;
    // Links that form a loop have nothing behind them.
    const real = ifPossible(() => destination(link.path));
    const isOwn = real === undefined || this.isOwn(real);
    const isInside = isOwn || isWithin(this.#root, real) || isWithin(this.folder, real);
    const stats = !isOwn && (isInside || !confined) ? ifPossible(() => statSync(real)) : undefined;
    const followed = isInside ? matches : onlyNamed(matches);
    if (real && stats?.isDirectory()) {
      this.#add(
        link,
        asFile.filter((match) => !match.isNamed),
      );
      this.#enter(followed, { name: link.name, real, link: link.path }, this.ignored.topFor(real));
      if (followed.asFolder.length < asFolder.length) this.outward.add(link.name);
    } else if (stats?.isFile() && followed.asFile.length > 0) this.#add({ ...link, file: real }, asFile);
    else {
      this.#add(link, asFile);
      const isMissed = confined ? asFile.length + asFolder.length > 0 : stats && asFile.length > 0;
      if (!isInside && isMissed) this.outward.add(link.name);
    }
  }

  #add(entry: Watched, matches: readonly GlobMatch[]): void {
    for (const { segment } of matches) this.matched.add(segment.glob);
    if (matches.length > 0 && !this.entries.get(entry.name)?.file) this.entries.set(entry.name, entry);
  }
}
