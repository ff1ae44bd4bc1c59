// Nobody need be asked whether a push went through, since the remote knows.
import { resolve } from "node:path";
import { readGit } from "../../core/platform/git.js";
import type { Settlement } from "../calls/outcome.js";
import { refspecsOf } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import { programOf } from "../calls/wrappers.js";

/** What a push is to leave on a remote: for each ref its commit, or "" for none. */
export type Push = { folder: string; remote: string; refs: Record<string, string>; isForced: boolean };

/** With any other option, what is pushed cannot be read off the line. */
const PLAIN_OPTION =
  /^(?:-[qvufd]+|--(?:quiet|verbose|progress|porcelain|set-upstream|no-verify|atomic|delete|force\S*))$/;
/** Nobody is there to type a password, and the repository's settings must start no program of their own. */
const UNATTENDED = {
  GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  GIT_SSH_COMMAND: process.env.GIT_SSH_COMMAND ?? "ssh -o BatchMode=yes",
};

/** What a command that runs in a folder pushes, if it is a push whose words and repository show that. */
export async function pushBy(command: ShellCommand, runsIn: string): Promise<Push | undefined> {
  const [program, ...given] = command.words;
  const [into, [verb, ...args]] = given[0] === "-C" ? [given[1], given.slice(2)] : [".", given];
  const isPlain = args.every((arg) => (arg[0] === "-" ? PLAIN_OPTION.test(arg) : !/[$`*]/.test(arg)));
  const isRemote = command.wrappers?.some(([wrapper]) => programOf(wrapper) === "ssh");
  if (programOf(program) !== "git" || verb !== "push" || !isPlain || isRemote) return undefined;

  const folder = resolve(runsIn, into);
  const parsed = async (...words: string[]) =>
    (await readGit(folder, ["rev-parse", "--verify", "-q", ...words]))?.trim();
  const [named, refspecs] = [args.find((arg) => arg[0] !== "-"), refspecsOf(command.words)];
  const [, usual, branch] =
    /^refs\/remotes\/([^/]+)\/(.+)/.exec((await parsed("--symbolic-full-name", "@{push}")) ?? "") ?? [];
  const remote = named ?? usual;
  const refs: Push["refs"] = {};
  for (const refspec of refspecs.length > 0 ? refspecs : [remote === usual ? `HEAD:${branch}` : "HEAD"]) {
    const [source, target] = args.some((arg) => /^(?:--delete|-\w*d\w*)$/.test(arg))
      ? ["", refspec]
      : refspec.split(":");
    const [own = "", commit] = source ? [await parsed("--symbolic-full-name", source), await parsed(source)] : ["", ""];
    const ref = !target
      ? own
      : target.startsWith("refs/")
        ? target
        : `refs/${own.startsWith("refs/tags/") ? "tags" : "heads"}/${target}`;
    if (!ref.startsWith("refs/") || commit === undefined) return undefined;
    refs[ref] = commit;
  }
  const isForced = args.some((arg) => /^(?:\+|--force|-[a-z]*f)/.test(arg));
  return /^\w[\w.-]*$/.test(remote ?? "") ? { folder, remote, refs, isForced } : undefined;
}

/** One to a line. A remote that is not set up has none. */
export const urlsOf = ({ folder, remote }: Push): Promise<string | undefined> =>
  readGit(folder, ["remote", "get-url", "--push", "--all", "--", remote]);

/** What the remote shows of a push, if anything. One that may be running still can only be found done. */
export async function askRemote(push: Push, isOver: boolean): Promise<Settlement | undefined> {
  const { folder, remote, refs, isForced } = push;
  // Only a remote that is set up is asked, since the person may have refused a push to any other.
  const urls = (await urlsOf(push))?.trim().split("\n");
  const listing = urls?.length === 1 ? await readGit(folder, ["ls-remote", "--", urls[0]], UNATTENDED) : undefined;
  if (listing === undefined) return undefined;
  const tips = new Map(listing.split("\n").map((line) => line.split("\t").reverse() as [string, string]));
  const found = new Set<boolean | undefined>();
  for (const [ref, commit] of Object.entries(refs)) {
    // A name that is deleted may be a tag's.
    const tip = tips.get(ref) ?? (commit ? "" : (tips.get(ref.replace("/heads/", "/tags/")) ?? ""));
    const lacking =
      tip && commit && tip !== commit ? await readGit(folder, ["rev-list", "-1", commit, `^${tip}`, "--"]) : "all";
    // A tip that nobody here has fetched may or may not be built on the commit.
    found.add(tip === commit || (lacking === undefined ? undefined : lacking === "" && !isForced));
  }
  const [isThere] = found;
  const what = Object.keys(refs).join(", ");
  if (found.size > 1 || isThere === undefined) return undefined;
  if (isThere) return { phase: "done", result: `The remote ${remote} was asked, and has ${what} as it was pushed.` };
  return isOver
    ? { phase: "failed", error: `The remote ${remote} was asked, and does not have ${what} as it was to be pushed.` }
    : undefined;
}
