// A verdict may be asked for long after the last hook ran, so it first takes the look that the next hook would take.
// The ledger's `recheck`, `resume` and `complete` call this, so that every interface gives the same answer.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { combined } from "../../agent/repairs.js";
import { lower } from "../../core/model/authority.js";
import { CHECKOUTS, type Holdup } from "../../core/model/checkouts.js";
import { rootOf } from "../../core/platform/place.js";
import type { Ledger, Repair } from "../../index.js";
import { type Folder, folderAt } from "../folder.js";
import { suggested } from "../invocation.js";
import { HostNames } from "../names.js";
import { listReturned } from "../project/carrying.js";
import { holdupOverFailures, holdupOverStaleTests } from "../project/checks.js";
import { CHECKER } from "../project/probed.js";
import { isOfMarkup, RuleFiles } from "../project/rule-files.js";
import { fileSeen, SeenFiles } from "../project/seen.js";
import { latestPrompt, speakerIn } from "../project/speaker.js";
import { digestOf, uncommittedIn } from "../project/tree.js";
import { digestIn, fileWritten, WrittenFiles } from "../project/written.js";
import { isBeingChanged, isProgramRunning } from "./open-calls.js";
import { notesFolderOf } from "./project.js";

/**
 * Looks at what the present work was done from: the files read by the latest session, by the last that wrote, and by any
 * whose writing is not committed, and the documents that the user named. Older sessions would list most of a project.
 */
async function lookAtReads(ledger: Ledger, folder: Folder, isBusy: (name: string) => boolean) {
  const written = new WrittenFiles(ledger, folder);
  const files = written.beginning("").sort((a, b) => b.provenance.seq - a.provenance.seq);
  if (files.length === 0) return undefined;
  const latest = speakerIn(ledger) ?? new HostNames("");
  const uncommitted = new Set(await uncommittedIn(folder));
  const present = files.filter((file, at) => at === 0 || uncommitted.has(fileWritten(file)));
  const others = new Set(present.flatMap(({ session }) => (session && session !== latest.session ? session : [])));
  // A session that carries on from another one changes its files as a matter of course.
  const isAgents = (name: string): boolean => digestIn(written.get(name) ?? {}) === digestOf(folder, name);
  const earlier = [...others]
    .flatMap((session) => new SeenFiles(ledger, folder, new HostNames({ name: session })).items())
    .filter((item) => !isAgents(fileSeen(item)));
  const seen = new SeenFiles(ledger, folder, latest);
  const items = new Map([...seen.items(), ...seen.specs, ...earlier].map((item) => [item.id, item]));
  await listReturned({ ledger, written, folder });
  return seen.look([...items.values()].filter((item) => !isBusy(fileSeen(item))));
}

/** Takes in what has changed in one checkout's rule files, and in the files that its sessions read. */
async function lookAtCheckout(ledger: Ledger, folder: Folder, notes: string) {
  const checker = ledger.as({ ...CHECKER, authority: lower(CHECKER.authority, ledger.actor.authority) });
  const ruleFiles = new RuleFiles({ user: ledger, agent: checker }, folder);
  const noted = { root: folder.root, notes };
  const sinceMs = Date.parse(latestPrompt(ledger)?.provenance.time ?? "") || 0;
  const mayBeAgents = ruleFiles.isExposed || isProgramRunning(noted, sinceMs);
  // For a model, the hook before this very call has taken in the rule files, and looked before any command that writes.
  const isPerson = ledger.actor.authority === "user";
  const tracked = isPerson && ruleFiles.isTracked ? await ruleFiles.track(mayBeAgents ? "agent" : "user") : undefined;
  const ofReads = await lookAtReads(checker, folder, isBeingChanged(noted, sinceMs, !isPerson));
  const holdups = [
    holdupOver(ruleFiles),
    holdupOverFailures(checker, folder),
    await holdupOverStaleTests(checker, folder),
  ];
  return { repairs: [tracked?.repair ?? [], ofReads ?? []].flat(), holdups: holdups.flatMap((each) => each ?? []) };
}

/** It is not known what the work must meet while a rule file is unread, or a change that rewords or drops a rule is open. */
function holdupOver(ruleFiles: RuleFiles): Holdup | undefined {
  const doubt = ruleFiles.doubt();
  if (doubt) return { problem: `The rule files may hold rules that the ledger lacks. ${doubt}` };
  const { id = "", commands = [] } = ruleFiles.pending ?? {};
  if (!commands.some((change) => /^(?:revise|retract)$/.test(change.op) && !isOfMarkup(change))) return undefined;
  return {
    problem: "A change to the rule files waits for an answer, and may reopen the work.",
    advice: `The user can run ${suggested("approve", id)} or ${suggested("decline", id)}.`,
  };
}

/** Looks at every checkout that is still there. `location` is the ledger's. */
export async function lookOutside(handle: Ledger, location: string) {
  const ledger = handle.untracked();
  // A hook that runs the probes has looked at its own session's files already.
  const places = ledger.actor.name === CHECKER.name ? [] : [...CHECKOUTS.all(ledger).values()];
  const repairs: Repair[] = [];
  const holdups: Holdup[] = [];
  for (const root of places.map((place) => resolve(rootOf(location), place)).filter(existsSync)) {
    const found = await lookAtCheckout(ledger, folderAt(location, root), notesFolderOf(location));
    repairs.push(...found.repairs);
    holdups.push(...found.holdups);
  }
  return {
    holdups,
    addTo: (repair: Repair) => (repairs.length > 0 ? combined(ledger, [repair, ...repairs]) : repair),
  };
}
