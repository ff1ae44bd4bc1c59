import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { findUpward } from "../../../core/platform/place.js";
import { singleQuoted } from "../../../core/platform/shell.js";
import { shellWord } from "../../invocation.js";
import type { EventName } from "../event.js";
import type { Host } from "../hosts/host.js";

/** How a host starts this program. */
export interface Launcher {
  /** A line for the host's shell. The line never exits with an error, which some hosts take for a refusal of the call. */
  hook(event: EventName, args: readonly string[]): string;
  server(args: readonly string[]): string[];
}

export const OWN_BIN = ".reliance/bin";
const ADVICE =
  "reliance: the hooks cannot start. Install the dependencies of this project, or run: npm install -g reliance-graph";

/** `search` is a script that sets PATH. Nothing goes through npx, which is slow. */
function launcher(search: string): Launcher {
  return {
    hook(event, args) {
      const orElse =
        event === "SessionStart" ? `echo ${JSON.stringify(JSON.stringify({ systemMessage: ADVICE }))}` : "true";
      return ["sh", "-c", `${search}; reliance "$@" || ${orElse}`, "reliance", ...args].map(shellWord).join(" ");
    },
    server: (args) => ["sh", "-c", `${search}; exec reliance "$@"`, "reliance", ...args],
  };
}

/**
 * It looks in the project's `node_modules`, then in the main checkout's, since a new worktree has none, then on PATH,
 * and last for the copy that ran `init`. It names no path on this machine, so the settings can be committed.
 */
export function launcherFor({ setup }: Host, root: string, hooksFile: string): Launcher {
  const installed = findUpward(join("node_modules", ".bin", "reliance"), root);
  const bin = shellWord(installed ? relative(root, dirname(installed)) : "node_modules/.bin");
  const below = relative(dirname(findUpward(".git", root) ?? join(root, ".git")), root);
  // Claude Code expands `${…}` in a server's arguments itself, so there is none here.
  const search = [
    ...(setup.folderVariable ? [`[ -d "$${setup.folderVariable}" ] && cd "$${setup.folderVariable}"`] : []),
    `p=$(until [ -f ${hooksFile} ] || [ "$PWD" = / ]; do cd .. || break; done; pwd)`,
    `m=$(git rev-parse --git-common-dir 2>/dev/null)/..${below && `/${shellWord(below)}`}`,
    `PATH=$p/${bin}:$m/${bin}:$PATH:$p/${OWN_BIN}:$m/${OWN_BIN}`,
  ];
  return launcher(search.join("; "));
}

/**
 * For all of a person's projects, it starts the copy that ran `init`, with the Node that ran it: a project may pin an
 * older Node, and no program of a repository's is to run unasked.
 */
export const globalLauncher = (bin: string): Launcher => launcher(`PATH=${shellWord(bin)}:$PATH`);

/** Leaves in a folder a script that starts this very copy. Git leaves it out. */
export function noteThisCopy(folder: string, script = realpathSync(process.argv[1])): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, ".gitignore"), "*\n");
  const line = `exec ${singleQuoted(process.execPath)} ${singleQuoted(script)} "$@"`;
  writeFileSync(join(folder, "reliance"), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
}
