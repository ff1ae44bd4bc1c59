import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { RelianceError } from "../../index.js";
import { quote } from "../../model/wording.js";
import { isWithin, projectFolderOf } from "../../platform/location.js";
import { isFile, LEDGER_FILE, locate } from "../../platform/place.js";
import type { Folder } from "../../session/workspace.js";

export interface Project extends Folder {
  readonly location: string;
  readonly hasLedger: boolean;
}

/** The ledger and the folder that an event is about. */
export function projectOf(cwd: string, db: string | undefined): Project {
  // An agent that has left its project with `cd` is still working for it.
  const home = process.env.CLAUDE_PROJECT_DIR;
  const from = home && existsSync(join(home, LEDGER_FILE)) && !isWithin(home, cwd) ? resolve(home) : cwd;
  const location = locate(db, from);
  const hasLedger = !isFile(location) || existsSync(location);
  if (!hasLedger && isWithin(from, resolve(location)) && !existsSync(from))
    throw new RelianceError("invalid", `The folder ${quote(from)} does not exist.`);
  if (isFile(location)) {
    const root = projectFolderOf(location);
    if (isWithin(root, from)) return { location, hasLedger, root, isRooted: true };
  }
  return { location, hasLedger, root: home && isWithin(home, from) ? resolve(home) : from, isRooted: false };
}
