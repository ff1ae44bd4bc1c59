import { existsSync, realpathSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { findUpward } from "../../../platform/place.js";
import { singleQuoted } from "../../../platform/shell.js";
import type { Host } from "../hosts.js";

/** How a host starts this program. */
export interface Launcher {
  /** For a hook, which goes through a shell. */
  readonly line: string;
  /** For the MCP server, which does not. */
  readonly words: readonly string[];
  /** It names a path on this machine. */
  readonly isLocal: boolean;
}

export function shellWord(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : singleQuoted(word);
}

/** What npm and npx add to PATH is gone by the time that a hook runs. */
function isOnPath(script: string): boolean {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => !/node_modules.\.bin.?$/.test(folder));
  const first = folders.map((folder) => join(folder, "reliance")).find(existsSync);
  return first !== undefined && realpathSync(first) === script;
}

/** The project's own copy, else the one on PATH, else this very file. A hook never goes through npx, which is slow. */
export function launcherFor(host: Host, root: string, script = realpathSync(process.argv[1])): Launcher {
  const bin = findUpward(join("node_modules", ".bin", "reliance"), root);
  if (bin) {
    // Hooks run wherever the agent is, and Codex has no variable for the project's folder.
    const isLocal = host === "codex";
    const line = isLocal ? shellWord(bin) : `"\${CLAUDE_PROJECT_DIR:-.}"/${shellWord(relative(root, bin))}`;
    return { line, words: ["npx", "--no", "--", "reliance"], isLocal };
  }
  if (isOnPath(script)) return { line: "reliance", words: ["reliance"], isLocal: false };
  const words = [process.execPath, script];
  return { line: words.map(shellWord).join(" "), words, isLocal: true };
}
