import type { Dirent } from "node:fs";
import { lstat, readdir, stat } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { isWithin } from "../../platform/location.js";
import { type Cursor, namesOf, parseGlobs, type Selection, select } from "./globs.js";
import { Ignored } from "./ignored.js";
import { type Entry, ledgerFilesOf, OWN_FOLDERS } from "./listing.js";
import { once } from "./once.js";
import { destination, ifMissing, withFolders } from "./paths.js";
import type { Reach } from "./surroundings.js";

export interface Watched extends Entry {
  /** The real path of the file behind a link. */
  readonly file?: string;
  /** The real path of the folder behind a link, if its files are listed under other names. */
  readonly folder?: string;
}

export interface Findings {
  readonly entries: ReadonlyMap<string, Watched>;
  /** The places in the list of the globs that matched something. */
  readonly matched: ReadonlySet<number>;
  /** The names of the links that leave the root, and were not followed. */
  readonly outward: ReadonlySet<string>;
  readonly gitTrouble?: string;
}

/** A folder to read, and the globs that lead into it. */
interface Visit {
  readonly name: string;
  readonly real: string;
  readonly inclusions: readonly Cursor[];
  readonly exclusions: readonly Cursor[];
  /** The folder from which `.gitignore` files count. */
  readonly top: string;
  readonly isNamed: boolean;
  /** Where the link is, if the folder was reached by one. */
  readonly link?: string;
}

type Kind = Pick<Dirent, "isFile" | "isDirectory" | "isSymbolicLink">;

const keyOf = (cursors: readonly Cursor[]): string => [...new Set(cursors.map(({ id }) => id))].sort().join();

class Walk {
  readonly entries = new Map<string, Watched>();
  readonly matched = new Set<number>();
  readonly outward = new Set<string>();
  readonly #folders: Visit[] = [];
  readonly #links: Visit[] = [];
  readonly #read = once(async (real) => {
    const dirents = (await readdir(real, { withFileTypes: true }).catch(ifMissing)) ?? [];
    return new Map(dirents.sort((a, b) => (a.name < b.name ? -1 : 1)).map((dirent) => [dirent.name, dirent]));
  });
  readonly #folder: string;
  readonly #reach: Reach;
  readonly #ledgerFiles: ReadonlySet<string>;
  readonly #ignored: Ignored;

  /** The root in `reach` is a real path. */
  constructor(folder: string, reach: Reach, ledgerFiles: ReadonlySet<string>, ignored: Ignored) {
    this.#folder = folder;
    this.#reach = reach;
    this.#ledgerFiles = ledgerFiles;
    this.#ignored = ignored;
  }

  /** Reads no folder twice for the same globs, which ends loops, and keeps a web of links from multiplying the work. */
  async run(start: Visit): Promise<void> {
    const seen = new Set<string>();
    const repeats: Watched[] = [];
    this.#links.push(start);
    // Links wait for the plain folders, so that a file is listed under its own name where it can be.
    for (const linked of this.#links) {
      for (let visit: Visit | undefined = linked; visit; visit = this.#folders.pop()) {
        const { name, real, link } = visit;
        const inclusions = visit.inclusions.map(({ id }) => `${real}\0${id}`);
        const whole = [real, keyOf([...visit.inclusions, ...visit.exclusions]), visit.top, visit.isNamed].join("\0");
        // Going round a loop would shake the exclusions off.
        const isLoop = link !== undefined && isWithin(real, link) && inclusions.every((key) => seen.has(key));
        if (!isLoop && !seen.has(whole)) await this.#visit(visit);
        else if (link) repeats.push({ name, path: link, isLink: true, folder: real });
        for (const key of [whole, ...inclusions]) seen.add(key);
      }
    }
    if (repeats.length === 0) return;
    const holding = withFolders([...this.entries.values()].map(({ path }) => path));
    for (const repeat of repeats) if (holding.has(repeat.folder as string)) this.entries.set(repeat.name, repeat);
  }

  /** Names are looked up where that will do: the disk may ignore their case, and the folder may not be listable. */
  async #contents({ real, inclusions }: Visit): Promise<ReadonlyMap<string, Kind>> {
    const names = namesOf(inclusions);
    if (names === undefined) return this.#read(real);
    const kinds = new Map<string, Kind>();
    for (const name of new Set(names)) {
      const stats = name !== ".." && (await lstat(join(real, name)).catch(ifMissing));
      if (stats) kinds.set(name, stats);
    }
    return kinds;
  }

  async #visit(visit: Visit): Promise<void> {
    const dirents = await this.#contents(visit);
    for (const [step, selection] of select([...visit.inclusions, ...visit.exclusions], new Set(dirents.keys()))) {
      if (selection.asFile.length + selection.asFolder.length === 0 || OWN_FOLDERS.has(step)) continue;
      const name = relative(this.#folder, join(this.#folder, visit.name, step))
        .split(sep)
        .join("/");
      const path = join(visit.real, step);
      const dirent = dirents.get(step);
      if (dirent) await this.#meet(name, path, dirent, selection, visit);
      // Only ".." is matched without being listed.
      else if (!this.#reach.confined || isWithin(this.#reach.root, path)) {
        this.#enter(selection, { name, real: path }, await this.#ignored.topFor(path));
      }
    }
  }

  async #meet(name: string, path: string, dirent: Kind, all: Selection, visit: Visit): Promise<void> {
    const isFolder = dirent.isDirectory();
    const hits = isFolder ? all.asFolder : [...all.asFile, ...(dirent.isSymbolicLink() ? all.asFolder : [])];
    if (hits.length === 0 || this.#ledgerFiles.has(path)) return;
    const isIgnored = await this.#ignored.matches(visit.top, path, isFolder);
    const isMeant = isIgnored && visit.isNamed && (await this.#ignored.matchesAllIn(visit.top, visit.real));
    const isHidden =
      isIgnored && !isMeant && hits.some((hit) => !hit.isNamed) && !(await this.#ignored.isTracked(path));
    const selection = isHidden ? onlyNamed(all) : all;
    if (dirent.isSymbolicLink()) await this.#follow({ name, path, isLink: true }, selection);
    else if (dirent.isFile()) this.#add({ name, path, isLink: false }, selection.asFile);
    else if (isFolder) {
      const namedTop = isIgnored ? path : visit.top;
      this.#enter(selection, { name, real: path }, namedTop, isMeant ? path : visit.top);
    }
  }

  /** A link is followed inside the root or the tree, and out of them where a user's glob names it. */
  async #follow(link: Entry, all: Selection): Promise<void> {
    if (all.asFile.length + all.asFolder.length === 0) return;
    const { root, confined } = this.#reach;
    // Links that form a loop have nothing behind them.
    const real = await destination(link.path).catch(() => undefined);
    if (real === undefined || this.#isOwn(real)) return this.#add(link, all.asFile);
    const isInside = isWithin(root, real) || isWithin(this.#folder, real);
    const stats = isInside || !confined ? await stat(real).catch(() => undefined) : undefined;
    const followed = isInside ? all : onlyNamed(all);
    const { name, path } = link;
    if (stats?.isDirectory()) {
      this.#add(
        link,
        all.asFile.filter(({ isNamed }) => !isNamed),
      );
      this.#enter(followed, { name, real, link: path }, await this.#ignored.topFor(real));
      if (followed.asFolder.length < all.asFolder.length) this.outward.add(name);
    } else if (stats?.isFile() && followed.asFile.length > 0) this.#add({ ...link, file: real }, all.asFile);
    else {
      this.#add(link, all.asFile);
      if (!isInside && (confined || (stats && all.asFile.length > 0))) this.outward.add(name);
    }
  }

  #isOwn(real: string): boolean {
    const steps = relative(this.#folder, real).split(sep);
    return this.#ledgerFiles.has(real) || steps.some((step) => OWN_FOLDERS.has(step));
  }

  #add(entry: Watched, hits: Selection["asFile"]): void {
    for (const { cursor } of hits) this.matched.add(cursor.glob);
    if (hits.length > 0 && !this.entries.get(entry.name)?.file) this.entries.set(entry.name, entry);
  }

  /** The globs that name a folder go in apart from the others, since less is ignored for them. */
  #enter(selection: Selection, place: Pick<Visit, "name" | "real" | "link">, namedTop: string, top = namedTop): void {
    const { asFolder, exclusions } = selection;
    for (const isNamed of [true, false]) {
      const inclusions = asFolder.filter((hit) => hit.isNamed === isNamed).map(({ cursor }) => cursor);
      if (inclusions.length === 0) continue;
      const visit = { ...place, inclusions, exclusions, top: isNamed ? namedTop : top };
      (place.link ? this.#links : this.#folders).push({
        ...visit,
        isNamed: isNamed && place.real !== this.#reach.root,
      });
    }
  }
}

function onlyNamed({ asFile, asFolder, exclusions }: Selection): Selection {
  return { asFile: asFile.filter((hit) => hit.isNamed), asFolder: asFolder.filter((hit) => hit.isNamed), exclusions };
}

/** What a tree watches: the files that its globs match, through links too, less those that git ignores. */
export async function walkTree(folder: string, globs: readonly string[], reach: Reach): Promise<Findings> {
  const root = await destination(reach.root);
  const cursors = parseGlobs(globs, (glob) => {
    const real = isWithin(reach.root, glob) ? resolve(root, relative(reach.root, glob)) : glob;
    return relative(folder, real).split(sep).join("/");
  });
  const ignored = new Ignored(root);
  const walk = new Walk(folder, { ...reach, root }, await ledgerFilesOf(reach), ignored);
  await walk.run({
    name: ".",
    real: folder,
    inclusions: cursors.filter(({ isExclusion }) => !isExclusion),
    exclusions: cursors.filter(({ isExclusion }) => isExclusion),
    top: await ignored.topFor(folder),
    isNamed: folder !== root && isWithin(root, folder),
  });
  return { entries: walk.entries, matched: walk.matched, outward: walk.outward, gitTrouble: ignored.trouble };
}
