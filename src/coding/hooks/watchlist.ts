// What a hook that has had the ledger open leaves for the session's next hooks. It is only a cache.

import { readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { termsOf } from "../../agent/findings/rules.js";
import { tryJson } from "../../agent/loose.js";
import { shortDigest } from "../../agent/names.js";
import { ifPossible, statsOf } from "../../core/platform/disk.js";
import { isFile } from "../../core/platform/place.js";
import { ledgers } from "../../index.js";
import { bansOf } from "../project/enforcement.js";
import type { SeenFile } from "../project/seen.js";
import { areAsStamped, type Stamps } from "../project/tree.js";
import type { IrreversibleList } from "./irreversible.js";
import { checksum, makeNotesFolder, type Project } from "./project.js";
import type { HookSession } from "./session.js";

export interface Watchlist {
  /** The stamp of the ledger that it was made from. Without one it has only `files` and `ruleStamps`. */
  readonly ledger?: string;
  /** The position that the ledger had with that stamp. */
  readonly seq?: number;
  readonly irreversible: IrreversibleList;
  /** `digest` is of the rules that the bans were read from. */
  readonly forbidden: ReturnType<typeof bansOf> & { readonly digest: string };
  readonly ruleFiles: readonly string[];
  readonly ruleStamps?: Stamps;
  readonly files: readonly SeenFile[];
  /** There is something that the model has yet to be told. */
  readonly hasNews: boolean;
}

/** Raise this when a watchlist's fields or their meaning change. */
const LAYOUT = 3;
const LONGEST_TICK_MS = 20;

/** A watchlist's path, and the line that it begins with, which says whose it is. */
function pathAndHeading({ notes, name, host, root }: Project, session: string): [path: string, heading: string] {
  const heading = `${JSON.stringify([LAYOUT, name, host.name, root, session])}\n`;
  return [join(notes, `watchlist-${checksum(heading)}`), heading];
}

/** A commit goes to the database's log, and from there to its file. Only their times are read, so no lock is lost. */
function stampOfLedger(location: string): { text: string; timeMs: number } {
  const files = ["", "-wal"].flatMap((ending) => statsOf(realpathSync(location) + ending) ?? []);
  const text = files.map(({ ino, size, mtimeMs }) => `${ino} ${size} ${mtimeMs}`).join();
  return { text, timeMs: Math.max(...files.map(({ mtimeMs }) => mtimeMs)) };
}

export function readWatchlist(project: Project, session: string): Watchlist | undefined {
  const [path, heading] = pathAndHeading(project, session);
  const text = ifPossible(() => readFileSync(path, "utf8"));
  return text?.startsWith(heading) ? (tryJson(text.slice(heading.length)) as Watchlist | undefined) : undefined;
}

export const isUpToDate = ({ ledger, irreversible, forbidden }: Watchlist, { location }: Project): boolean =>
  ledger !== undefined &&
  ledger === stampOfLedger(location).text &&
  [irreversible.stamps, forbidden.stamps].every((each) => areAsStamped(each));

/** The rules are read again only once they have changed. Their words are needed only for a question, and are left out. */
function forbiddenIn({ ledger, guardingRules, folder }: HookSession, earlier?: Watchlist["forbidden"]) {
  const digest = shortDigest([guardingRules, guardingRules.map(({ id }) => termsOf(ledger, id))], 16);
  if (earlier?.digest === digest && areAsStamped(earlier.stamps)) return earlier;
  const { bans, stamps } = bansOf(ledger, guardingRules, folder.root);
  return { bans: bans.map((ban) => ({ ...ban, text: "" })), stamps, digest };
}

/** The watchlist gets its `ledger` stamp only later, since closing a ledger writes to its file. */
export function watchlistOf(session: HookSession, earlier?: Watchlist): Watchlist {
  const { seen, cursor, ruleFiles, irreversible } = session;
  return {
    irreversible,
    forbidden: forbiddenIn(session, earlier?.forbidden),
    ruleFiles: ruleFiles.names,
    ruleStamps: ruleFiles.stamps,
    files: seen.files,
    hasNews: seen.untold.length > 0 || cursor.changedRules(session.reach).length > 0,
  };
}

/** Stores a watchlist once the ledger is closed. `seq` is the position that it shows, if it can stand in for the ledger. */
export async function leaveWatchlist(project: Project, session: string, list: Watchlist, seq?: number): Promise<void> {
  const { location, name } = project;
  const [path, heading] = pathAndHeading(project, session);
  const stamp = isFile(location) ? stampOfLedger(location) : undefined;
  const draft = `${path}.${process.pid}`;
  const write = (value: Partial<Watchlist>): number => {
    writeFileSync(draft, heading + JSON.stringify(value));
    return statSync(draft).mtimeMs;
  };
  makeNotesFolder(project);
  try {
    if (stamp && seq !== undefined) {
      // A commit in the same tick of the file system's clock might leave the stamp as it is, so that tick must be over.
      for (let waitedMs = 0; write({ ...list, ledger: stamp.text, seq }) <= stamp.timeMs; await sleep(1))
        if (++waitedMs > LONGEST_TICK_MS) return;
      // From here on any commit changes the stamp, and one that came before has moved the position.
      if (!(await ledgers(location)).some((each) => each.name === name && each.seq === seq)) return;
    } else write({ files: list.files, ruleStamps: list.ruleStamps });
    renameSync(draft, path);
  } finally {
    ifPossible(() => rmSync(draft));
  }
}
