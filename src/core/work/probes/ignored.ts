import { dirname, join } from "node:path";
import { isWithin } from "../../platform/location.js";
import { gitignoreOf } from "./gitignore.js";
import { once } from "./once.js";
import { GitUnavailable, repositoryOf, trackedBelow } from "./repository.js";

// A name that only a pattern for everything matches.
const ANY_NAME = "\u0001";

/** What git ignores and tracks, for the length of one look. git itself is asked only about an ignored path. */
export class Ignored {
  /** Why the tracked files of some repository are not known. */
  trouble: string | undefined;
  readonly #rulesFrom = once(gitignoreOf);
  readonly #repositoryOf = once(repositoryOf);
  readonly #trackedBelow = once((folder) =>
    trackedBelow(folder).catch((error: unknown) => {
      if (!(error instanceof GitUnavailable)) throw error;
      this.trouble = error.message;
      return new Set<string>();
    }),
  );
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  /** Whether the `.gitignore` files at and below `top` match a path. */
  matches(top: string, path: string, isFolder: boolean): Promise<boolean> {
    return this.#rulesFrom(top)(path, isFolder);
  }

  /** Whether they match whatever is put in a folder, as `generated/*` does. */
  matchesAllIn(top: string, folder: string): Promise<boolean> {
    return this.matches(top, join(folder, ANY_NAME), false);
  }

  /** Where the rules for a folder's files start. Whoever asks for an ignored folder, such as dist, means its files. */
  async topFor(folder: string): Promise<string> {
    return isWithin(this.#root, folder) && !(await this.matches(this.#root, folder, true)) ? this.#root : folder;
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
