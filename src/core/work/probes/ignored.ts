import { existsSync, lstatSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { unlessMissing } from "../../platform/disk.js";
import { isWithin } from "../../platform/location.js";
import { askGit, GitUnavailable } from "./git.js";
import { remembering, withFolders } from "./paths.js";

// A name that only a pattern for everything matches.
const ANY_NAME = "\u0001";

/** A line of the `.gitignore` in `prefix`, as the top folder's file would have to say it. */
function rebase(line: string, prefix: string): string {
  const negation = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(negation.length);
  const anchored = pattern.trimEnd().slice(0, -1).includes("/");
  const folder = prefix.replace(/[\\*?[\]]/g, "\\$&");
  return `${negation}/${folder}${anchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}

/** The rules of the `.gitignore` files from `top` down to a folder, and that folder's path as they spell it. */
function rulesFrom(top: string): (folder: string) => { rules?: Ignore; prefix: string } {
  const rulesIn = remembering((folder): { rules?: Ignore; prefix: string } => {
    if (!isWithin(top, folder)) return { prefix: "" };
    const { rules } = folder === top ? {} : rulesIn(dirname(folder));
    const prefix = folder === top ? "" : `${relative(top, folder).replaceAll(sep, "/")}/`;
    const path = join(folder, ".gitignore");
    if (!unlessMissing(() => lstatSync(path, { throwIfNoEntry: false }))?.isFile()) return { rules, prefix };
    const lines = new TextDecoder().decode(readFileSync(path)).split(/\r?\n/);
    const own = lines.filter((line) => line.trim() !== "" && !line.startsWith("#")).map((line) => rebase(line, prefix));
    const inherited = ignore({ ignorecase: false, allowRelativePaths: true }).add(rules ?? []);
    return { rules: inherited.add(own), prefix };
  });
  return rulesIn;
}

/** The top of the innermost repository, or submodule, that holds a folder. */
function repositoryOf(folder: string): string | undefined {
  for (let top = folder; ; top = dirname(top)) {
    if (existsSync(join(top, ".git"))) return top;
    if (top === dirname(top)) return undefined;
  }
}

/** What git ignores and tracks, for the length of one look. git itself is asked only about an ignored path. */
export class Ignored {
  /** Why the tracked files of some repository are not known. */
  trouble: string | undefined;
  readonly #rulesFrom = remembering(rulesFrom);
  readonly #repositoryOf = remembering(repositoryOf);
  readonly #trackedBelow = remembering(async (folder) => {
    const names = await askGit(folder, ["ls-files", "-z", "--cached"]).catch((error: unknown) => {
      if (!(error instanceof GitUnavailable)) throw error;
      this.trouble = error.message;
    });
    return withFolders((names ?? "").split("\0").flatMap((name) => (name ? join(folder, name) : [])));
  });
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  /** Whether the `.gitignore` files at and below `top` match a path. */
  matches(top: string, path: string, isFolder: boolean): boolean {
    const { rules, prefix } = this.#rulesFrom(top)(dirname(path));
    return rules?.ignores(prefix + path.slice(path.lastIndexOf(sep) + 1) + (isFolder ? "/" : "")) ?? false;
  }

  /** Whether they match whatever is put in a folder, as `generated/*` does. */
  matchesAllIn(top: string, folder: string): boolean {
    return this.matches(top, join(folder, ANY_NAME), false);
  }

  /** Where the rules for a folder's files start. Whoever asks for an ignored folder, such as dist, means its files. */
  topFor(folder: string): string {
    return isWithin(this.#root, folder) && !this.matches(this.#root, folder, true) ? this.#root : folder;
  }

  /** Whether git tracks a path, or something below it. */
  async isTracked(path: string): Promise<boolean> {
    const repository = this.#repositoryOf(dirname(path));
    if (repository === undefined) return false;
    // The project may be a small part of its repository.
    const isAbove = isWithin(repository, this.#root) && isWithin(this.#root, path);
    return (await this.#trackedBelow(isAbove ? this.#root : repository)).has(path);
  }
}
