// The hooks can be installed for a project, for one person in it, for all of a person's projects, and as a plugin.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringOf, tryJson } from "../../agent/loose.js";
import { fileAt } from "../../core/platform/location.js";
import { findUpward, isSetUp, LEDGER_FILE, rootOf } from "../../core/platform/place.js";
import { textOfFile } from "../project/tree.js";
import type { Host } from "./hosts/host.js";
import { runsOurs } from "./own-command.js";

/** From the narrowest. The project's shared install comes before all of them. */
export const INSTALLS = ["local", "global", "plugin"] as const;

/** An install for all projects makes a ledger only at the top of a repository. A ledger in a home folder would serve every folder below. */
export function mayHoldLedger(location: string): boolean {
  const root = rootOf(location);
  const isUsual = fileAt(location) === join(root, LEDGER_FILE);
  return (
    !isUsual || isSetUp(root) || existsSync(location) || (existsSync(join(root, ".git")) && root !== process.env.HOME)
  );
}

/** Every hook asks this, so the settings are searched and not read against their schema. */
const hasOurHook = (settings: string): boolean =>
  Array.from(settings.matchAll(/"command"\s*:\s*("(?:[^"\\]|\\.)*")/g), ([, quoted]) => stringOf(tryJson(quoted))).some(
    (line) => line.includes("reliance") && runsOurs(line, "hook"),
  );

/** Whether this install is to answer. A host runs the hooks of every install, and each event must be recorded once. */
export function isInCharge(install: string, { setup }: Host, location: string, home: string): boolean {
  // Claude Code reads a project's settings only in the folder that it was started in.
  const inProject = (file: string): string | undefined =>
    setup.folderVariable ? resolve(home, file) : findUpward(file, home);
  const files = [inProject(setup.hooks), setup.local && inProject(setup.local(home).hooks), setup.global().hooks];
  const narrower = files.slice(0, INSTALLS.indexOf(install as "local") + 1);
  // In a home folder, the project's file is the person's own.
  const isTaken = narrower.some(
    (file, at) => file && (at === 2 || file !== files[2]) && hasOurHook(textOfFile(file) ?? ""),
  );
  return !isTaken && mayHoldLedger(location);
}
