import { devNull } from "node:os";
import type { Readable } from "node:stream";
import { RelianceError } from "../model/errors.js";

export interface GitOptions {
  /** Variables to add to the environment. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string | Readable;
  /** Of the input and the output. File names need not be UTF-8, and `latin1` has one character for each byte. */
  readonly encoding?: "utf8" | "latin1";
  /** By default git takes as long as it needs. */
  readonly timeoutMs?: number;
}

const PATIENCE_MS = 5000;
/** A repository's settings may name programs, and none is to run because we looked at it. */
const NO_PROGRAMS = ["-c", "core.fsmonitor=false", "-c", `core.hooksPath=${devNull}`];
/** A partial clone would fetch a missing commit, with whatever program its configuration names. */
const NO_FETCHING = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };

/** What git prints in a folder. If it fails, the error's `cause.code` is its exit code, or `ENOENT` where there is no git. */
export async function runGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<string> {
  const { execFile } = await import("node:child_process");
  const { input = "", encoding = "utf8", timeoutMs: timeout } = options;
  // Inside a git hook, these would point at the hook's repository.
  const { GIT_DIR, GIT_WORK_TREE, GIT_COMMON_DIR, GIT_OBJECT_DIRECTORY, GIT_INDEX_FILE, ...inherited } = process.env;
  const env = { ...inherited, ...NO_FETCHING, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", ...options.env };
  const settings = { env, timeout, encoding: "buffer", maxBuffer: Number.POSITIVE_INFINITY } as const;
  return new Promise((done, fail) => {
    const { stdin } = execFile("git", ["-C", folder, ...NO_PROGRAMS, ...args], settings, (cause, printed, said) => {
      if (!cause) return done(printed.toString(encoding));
      const why = cause.code === "ENOENT" ? "it is not installed" : said.toString().trim().replaceAll("\n", " ");
      const ending = cause.signal ? `it was ended by ${cause.signal}` : cause.message;
      fail(new RelianceError("storage", `git ${args[0]} failed: ${why || ending}`, { cause }));
    });
    // If git leaves before it has read all this, its exit says why.
    stdin?.on("error", () => {});
    if (typeof input === "string") stdin?.end(input, encoding);
    else if (stdin) input.on("error", fail).pipe(stdin);
  });
}

/** The same for a question that may have no answer, as outside a repository. It waits only a few seconds. */
export const readGit = (
  folder: string,
  args: readonly string[],
  env?: NodeJS.ProcessEnv,
): Promise<string | undefined> => runGit(folder, args, { env, timeoutMs: PATIENCE_MS }).catch(() => undefined);
