import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { quote } from "../../core/model/wording.js";
import { gitEnvironment } from "../../core/platform/git.js";
import { RelianceError } from "../../index.js";

// File names need not be UTF-8, so all that goes to git or comes from it is Latin-1 here: one character for each byte.

export type Git = (args: readonly string[], input?: string) => Promise<string>;

/** A project's folder, and the repository that holds it. */
export interface Repository {
  readonly folder: string;
  /** Tells this folder from the repository's others, in every worktree, and stays if the repository moves. */
  readonly place: string;
  readonly gitFolder: string;
  readonly objects: string;
  readonly hashName: string;
  readonly git: Git;
}

export const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
export const asText = (bytes: string): string => Buffer.from(bytes, "latin1").toString();
export const listIn = (output: string): string[] => output.split("\0").slice(0, -1);
export const listOf = (names: readonly string[]): string => names.map((name) => `${name}\0`).join("");

const SETTINGS = [
  "core.fsmonitor=false",
  `core.hooksPath=${devNull}`,
  "core.fsync=committed",
  "core.fsyncMethod=batch",
];

function gitIn(cwd: string, variables: NodeJS.ProcessEnv = {}): Git {
  const env = { ...gitEnvironment(), LC_ALL: "C", ...variables };
  const options = { cwd, env, encoding: "latin1", maxBuffer: Number.POSITIVE_INFINITY } as const;
  return (args, input = "") =>
    new Promise((done, fail) => {
      const child = execFile(
        "git",
        [...SETTINGS.flatMap((each) => ["-c", each]), ...args],
        options,
        (error, out, said) => {
          if (!error) return done(out);
          const cause = error.code === "ENOENT" ? "it is not installed" : asText(said).trim().replaceAll("\n", " ");
          fail(new RelianceError("storage", `git ${args[0]} failed: ${cause || error.message}`, { cause: error }));
        },
      );
      // If git leaves before it has read all this, its exit says why.
      child.stdin?.on("error", () => {}).end(input, "latin1");
    });
}

export async function repositoryAt(folder: string): Promise<Repository> {
  const git = gitIn(folder);
  const facts = ["--absolute-git-dir", "--git-common-dir", "--show-object-format", "--show-prefix"];
  const [gitFolder, common, hashName, prefix] = asText(await git(["rev-parse", ...facts])).split("\n");
  const shared = realpathSync(resolve(folder, common));
  const place = `${gitFolder.slice(shared.length)}:${prefix}`;
  return { folder, place, gitFolder, objects: join(shared, "objects"), hashName, git };
}

/**
 * Lends a git that shares the repository's objects and files, and has an index and settings of its own.
 * So the user's index is never written, no filter runs, and files come back byte for byte.
 */
export async function withPrivateGit<T>(
  { folder, gitFolder, objects, hashName }: Repository,
  work: (git: Git, index: string) => Promise<T>,
): Promise<T> {
  let own: string | undefined;
  try {
    own = mkdtempSync(join(gitFolder, "reliance-"));
    const alone = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
    await gitIn(own, alone)(["init", "--quiet", "--bare", "--template=", `--object-format=${hashName}`]);
    mkdirSync(join(own, "info"));
    writeFileSync(join(own, "info", "attributes"), "* -text -filter -ident -working-tree-encoding\n");
    const git = gitIn(folder, { ...alone, GIT_DIR: own, GIT_WORK_TREE: folder, GIT_OBJECT_DIRECTORY: objects });
    return await work(git, join(own, "index"));
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new RelianceError("storage", `The files in ${quote(folder)} could not be handled: ${error.message}`, {
      cause: error,
    });
  } finally {
    if (own) rmSync(own, { recursive: true, force: true });
  }
}
