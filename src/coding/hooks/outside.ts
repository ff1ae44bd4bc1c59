// A verdict may be asked for long after the last hook ran, so it takes the look that the next hook would take.
import { combined } from "../../agent/repairs.js";
import { lower, outranks } from "../../core/model/authority.js";
import { refuse } from "../../core/model/errors.js";
import type { Ledger, Repair } from "../../index.js";
import { checkoutKey, type Folder } from "../folder.js";
import { suggested } from "../invocation.js";
import { HostNames } from "../names.js";
import { listReturned } from "../project/carrying.js";
import { CHECKER } from "../project/probed.js";
import { CHANGING_RULES, isOfMarkup, RuleFiles } from "../project/rule-files.js";
import { fileSeen, SeenFiles } from "../project/seen.js";
import { speakerIn } from "../project/speaker.js";
import { digestOf, uncommittedIn } from "../project/tree.js";
import { digestIn, fileWritten, WrittenFiles } from "../project/written.js";
import { isBeingChanged, isProgramRunning } from "./open-calls.js";
import { notesOf } from "./project.js";

const asChecker = (ledger: Ledger): Ledger =>
  ledger.as({ ...CHECKER, authority: lower(CHECKER.authority, ledger.actor.authority) });

const ruleFilesIn = (ledger: Ledger, folder: Folder): RuleFiles =>
  new RuleFiles({ user: ledger, agent: asChecker(ledger) }, folder);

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
    .flatMap((session) => new SeenFiles(ledger, folder, new HostNames({ name: session })).all)
    .filter((item) => !isAgents(fileSeen(item)));
  const seen = new SeenFiles(ledger, folder, latest);
  const items = new Map([...seen.all, ...seen.specs, ...earlier].map((item) => [item.id, item]));
  await listReturned({ ledger, written, folder });
  return seen.look([...items.values()].filter((item) => !isBusy(fileSeen(item))));
}

/**
 * Finds what has changed in a checkout's rule files, and in the files that its sessions read. With the ledger's
 * `location`, it can tell which calls of the agent's are still running.
 */
export async function lookOutside(handle: Ledger, folder: Folder, location?: string): Promise<Repair[]> {
  const ledger = handle.untracked();
  const [prompt] = ledger.items({ kind: "observation", prefix: "prompt:", newestFirst: true, limit: 1 });
  const sinceMs = prompt ? Date.parse(prompt.provenance.time) : 0;
  const noted = location === undefined ? undefined : { root: folder.root, notes: notesOf(location) };
  const [ruleFiles, isPerson] = [ruleFilesIn(ledger, folder), !outranks("user", ledger.actor.authority)];
  const mayBeAgents =
    ruleFiles.isInherited ||
    CHANGING_RULES.all(ledger, checkoutKey(folder)).size > 0 ||
    (noted !== undefined && isProgramRunning(noted, sinceMs));
  // For a model, the hook before this very call has taken in the rule files, and looked before any command that writes.
  const tracked = isPerson && ruleFiles.isTracked ? await ruleFiles.track(mayBeAgents ? "agent" : "user") : undefined;
  const isBusy = noted ? isBeingChanged(noted, sinceMs, !isPerson) : () => false;
  return [tracked?.repair ?? [], (await lookAtReads(asChecker(ledger), folder, isBusy)) ?? []].flat();
}

/** What the probes found, with what `lookOutside` had found before them. */
export const withLooks = (ledger: Ledger, looks: readonly Repair[], repair: Repair): Repair =>
  looks.length > 0 ? combined(ledger, [repair, ...looks]) : repair;

/** `complete`, for a checkout. While the files reword or drop a rule and nobody has answered, it is not known what the work must meet. */
export async function completeIn(ledger: Ledger, folder: Folder, location?: string): ReturnType<Ledger["complete"]> {
  await lookOutside(ledger, folder, location);
  const done = await ledger.complete();
  const { pending } = ruleFilesIn(ledger, folder);
  if (!pending?.commands.some((change) => /^(?:revise|retract)$/.test(change.op) && !isOfMarkup(change))) return done;
  const advice = `The user can run ${suggested("approve", pending.id)} or ${suggested("decline", pending.id)}.`;
  return refuse("incomplete", "A change to the rule files waits for an answer, and may reopen the work.", advice);
}
