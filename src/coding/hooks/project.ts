import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { quote } from "../../core/model/wording.js";
import { isWithin } from "../../core/platform/location.js";
import { isFile, isSetUp, locateForAgent, projectAround, rootOf } from "../../core/platform/place.js";
import { RelianceError } from "../../index.js";
import { type Folder, folderAt } from "../folder.js";

export interface Project extends Folder {
  readonly location: string;
  readonly hasLedger: boolean;
  /** Someone has asked for a ledger in this very place, through `init` or by naming it. */
  readonly isChosen: boolean;
}

const exists = (location: string): boolean => !isFile(location) || existsSync(location);

/** The ledger and the folder that an event in `cwd` is about. `home` is where the host says that its session began. */
export function projectOf(cwd: string, home: string | undefined, db: string | undefined): Project {
  const [own, homes] = [locateForAgent(db, cwd), home && locateForAgent(db, home)];
  // An agent that has left its project is still working for it. It may have gone to another of its worktrees, though.
  const location = homes && (exists(homes) || !exists(own)) ? homes : own;
  const here = home && !projectAround(location, cwd) && projectAround(location, home) ? home : cwd;
  const [hasLedger, isNamed] = [exists(location), Boolean(db || process.env.RELIANCE_DB)];
  if (!hasLedger && isWithin(here, resolve(location)) && !existsSync(here)) {
    throw new RelianceError("invalid", `The folder ${quote(here)} does not exist.`);
  }
  const folder = folderAt(location, here, home && isWithin(home, cwd) ? resolve(home) : cwd);
  return { ...folder, location, hasLedger, isChosen: isNamed || isSetUp(rootOf(location)) || isSetUp(folder.root) };
}
