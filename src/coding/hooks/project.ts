import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { RelianceError } from "../../core/model/errors.js";
import { quickHash } from "../../core/model/quick-hash.js";
import { quote } from "../../core/model/wording.js";
import { ifPossible, statsOf } from "../../core/platform/disk.js";
import { isWithin, NOTES_ENDING } from "../../core/platform/location.js";
import { isFile, isSetUp, locateForAgent, projectAround, rootOf } from "../../core/platform/place.js";
import { type Folder, folderAt } from "../folder.js";
import type { HookEvent } from "./event.js";
import { hostOf } from "./hosts/all.js";
import type { Host } from "./hosts/host.js";
import { isInCharge } from "./installs.js";

export interface HookOptions {
  readonly db?: string;
  readonly name?: string;
  readonly host?: string;
  readonly origins?: readonly string[];
  /** Which install runs the hook, unless it is the one that a project shares. */
  readonly install?: string;
  /** A shell command. */
  readonly judge?: string;
  /** The folder that the host started the hook in. */
  readonly here?: string;
  /** The event is from a host that only loads another's settings. */
  readonly isGuest?: boolean;
}

/** The folder that an event is about, its ledger, and the host that works there. */
export interface Project extends Folder {
  readonly host: Host;
  readonly location: string;
  /** Of the ledger, among those at that location. */
  readonly name: string;
  readonly hasLedger: boolean;
  /** Someone has asked for a ledger in this very place: through `init`, an install for all projects, or by naming it. */
  readonly isChosen: boolean;
  /** The folder in which one hook leaves notes for the next: watchlists, and open calls. */
  readonly notes: string;
}

/** Longer than any call runs. A session that has been idle for so long only has to open the ledger again. */
const NOTES_LAST_MS = 86_400_000;

const exists = (location: string): boolean => !isFile(location) || existsSync(location);

export function notesFolderOf(location: string): string {
  if (isFile(location)) return (ifPossible(() => realpathSync(location)) ?? resolve(location)) + NOTES_ENDING;
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "reliance-graph", "notes");
}

/** Gives nothing for an event that is not this install's to answer. */
export function projectOf(event: HookEvent, options: HookOptions): Project | undefined {
  const { db, name = "default", install } = options;
  // A judge may be a coding agent itself, whose session is none of the project's.
  if (process.env.RELIANCE_JUDGE_SCHEMA) return undefined;
  const [host, { cwd }] = [hostOf(event, options.host), event];
  const home = host.homeOf(event, options.here);
  const [own, homes] = [locateForAgent(db, cwd), home && locateForAgent(db, home)];
  // An agent that has left its project is still working for it. It may have gone to another of its worktrees, though.
  const location = homes && (exists(homes) || !exists(own)) ? homes : own;
  const here = home && !projectAround(location, cwd) && projectAround(location, home) ? home : cwd;
  const hasLedger = exists(location);
  if (!hasLedger && isWithin(here, resolve(location)) && !existsSync(here)) {
    throw new RelianceError("invalid", `The folder ${quote(here)} does not exist.`);
  }
  if (install && !isInCharge(install, host, location, home ?? cwd)) return undefined;
  const folder = folderAt(location, here, home && isWithin(home, cwd) ? resolve(home) : cwd);
  const isChosen = Boolean(install || db || process.env.RELIANCE_DB) || [rootOf(location), folder.root].some(isSetUp);
  return { ...folder, host, location, name, hasLedger, isChosen, notes: notesFolderOf(location) };
}

/** For the name of a note. Loading Node's hashes would take a tenth of the time that most hooks have. */
export const checksum = (value: unknown): string =>
  (quickHash(JSON.stringify(value)) >>> 0).toString(16).padStart(8, "0");

/** A ledger may lie anywhere in a repository, so the folder keeps itself out of git. */
export function makeNotesFolder({ notes }: Project): void {
  if (mkdirSync(notes, { recursive: true, mode: 0o700 })) writeFileSync(join(notes, ".gitignore"), "*\n");
}

/** Removes the notes of calls that never reported, and of sessions that are over. */
export function removeOldNotes({ notes }: Project): void {
  for (const name of ifPossible(() => readdirSync(notes)) ?? []) {
    const isOld = Number(statsOf(join(notes, name))?.mtimeMs) < Date.now() - NOTES_LAST_MS;
    if (isOld && name !== ".gitignore") ifPossible(() => rmSync(join(notes, name)));
  }
}
