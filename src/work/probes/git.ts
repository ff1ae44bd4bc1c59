import { promisify } from "node:util";
import { RelianceError } from "../../model/errors.js";
import type { Sighting } from "../../model/probe.js";
import { quote } from "../../model/wording.js";
import { locate, locateFolder } from "./paths.js";
import { found, GONE, type ProbeOf, type Reach, Unreadable } from "./surroundings.js";

const TIMEOUT_MS = 10_000;
// An option, an exclusion, a range, or a colon, which would read the index and so start its monitor.
const NOT_A_REF = /^[-^]|\.\.|[:\0]/;

function checkRef(ref: string): void {
  if (NOT_A_REF.test(ref)) throw new RelianceError("invalid", `${quote(ref)} is not a branch, a tag or a commit.`);
}

function environment(): NodeJS.ProcessEnv {
  // Inside a git hook, these would point at the hook's repository.
  const { GIT_DIR, GIT_WORK_TREE, GIT_COMMON_DIR, GIT_OBJECT_DIRECTORY, GIT_INDEX_FILE, ...inherited } = process.env;
  // A partial clone would fetch a missing commit, with whatever program its configuration names.
  return { ...inherited, GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
}

export async function checkGit({ ref, path = "." }: ProbeOf<"git">, reach: Reach): Promise<void> {
  checkRef(ref);
  await locate(path, reach);
}

/** The commit that a ref names. */
export async function lookAtGit({ ref, path }: ProbeOf<"git">, reach: Reach): Promise<Sighting> {
  checkRef(ref);
  const folder = await locateFolder(path, reach);
  if (folder === undefined) return GONE;
  const { execFile } = await import("node:child_process");
  const setup = ["-C", folder, "-c", "core.fsmonitor=false"];
  const query = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`];
  try {
    const options = { env: environment(), timeout: TIMEOUT_MS };
    return found((await promisify(execFile)("git", [...setup, ...query], options)).stdout.trim());
  } catch (error) {
    const { code } = error as { code?: unknown };
    if (code === 1) return GONE;
    throw new Unreadable(code === "ENOENT" ? "git is not installed." : "git could not read a repository there.");
  }
}
