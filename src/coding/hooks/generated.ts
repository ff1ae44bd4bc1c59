// A script or a generator writes files that its command line does not name. A changed rule must find those too.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { natureOfCommand } from "../calls/programs.js";
import type { ShellCommand } from "../calls/shell.js";
import { programOf } from "../calls/wrappers.js";
import { readGit } from "../project/git.js";
import type { CodingCall } from "../session.js";
import { namesIn } from "../workspace.js";
import type { Scene } from "./scene.js";

const MOST_FILES = 1000;
/** These write only what they name, or what is not the agent's own writing. */
const PLAIN = /^(?:git|gh|rm|rmdir|mkdir|mv|cp|ln|touch|chmod|sed|tee|reliance)?$/;

const isOpaque = (command: ShellCommand): boolean =>
  !PLAIN.test(programOf(command.words[0])) && natureOfCommand({ ...command, writes: [] }) === "effect";

/**
 * After such a command, the files that git finds changed since the prompt. Those on record already are left out: a
 * formatter that passes over a file must not close its entry.
 */
export async function filesGenerated({ session, project }: Scene, call: CodingCall): Promise<string[]> {
  const prompt = call.commands.some(isOpaque) ? session.prompts().at(-1) : undefined;
  if (!prompt) return [];
  const sinceMs = Date.parse(prompt.provenance.time);
  const listing = await readGit(project.root, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
  const isNew = (name: string): boolean => {
    const stats = lstatSync(join(project.root, name), { throwIfNoEntry: false });
    return stats?.isFile() === true && stats.mtimeMs > sinceMs;
  };
  const names = listing?.split("\0").filter((name) => name && !/(?:^|\/)node_modules\//.test(name)) ?? [];
  const found = names.filter((name) => !session.written.has(name) && isNew(name)).slice(0, MOST_FILES);
  const paths = found.map((name) => join(project.root, name));
  return namesIn(project, paths);
}
