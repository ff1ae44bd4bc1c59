import * as z from "zod";
import { isDerived } from "../../agent/ids.js";
import { Hearing } from "../../agent/judge/judge.js";
import { fieldsOf } from "../../agent/loose.js";
import { combined } from "../../agent/repairs.js";
import { handlesOf, Session } from "../../agent/session.js";
import { priorItemsOf } from "../../coding/logs/prior-items.js";
import { isHosted } from "../../coding/names.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { addTo } from "../../core/model/collections.js";
import { isWithdrawn } from "../../core/model/item.js";
import type { Command, Item, Ledger, Repair } from "../../index.js";
import { compactionsOf } from "./compactions.js";
import { checked, commandsFor, type Extraction, type ExtractOptions, joined, notesOn } from "./extract.js";
import { judgeSession } from "./judging.js";
import { rereaders } from "./read/parse.js";
import { replay } from "./replay.js";
import { LoggedRun } from "./run.js";
import type { Transcript } from "./transcript.js";

/** What was extracted from a run, and what recording it did. */
export interface Ingestion extends Extraction {
  readonly repair: Repair;
}

/**
 * A step that is on record stays as it is. An outcome counts once, when the result that follows it is first seen, or
 * it would undo what a person has said since. Even then, a failure gives way to a person's word.
 */
function newsIn(ledger: Ledger, run: LoggedRun, commands: readonly Command[]): Command[] {
  const isKnown = (step: Command | undefined): boolean => {
    const id = (step?.op === "record" && step.id) || "";
    return run.priorItems.get(id)?.id === id || ((isDerived(id) || isHosted(id)) && ledger.get(id) !== undefined);
  };
  return commands.filter((command, at) => {
    if (command.op !== "settle") return !isKnown(command);
    const phase = isKnown(commands[at + 1]) ? undefined : ledger.get(command.id)?.phase;
    return phase === "in-doubt" || (phase !== undefined && phase !== "done" && command.phase === "done");
  });
}

/** The message that a rule is a sentence of, or that stated it formally. */
const messageOf = ({ supports, provenance }: Item): string | undefined =>
  supports[0]?.find(({ inferred }) => inferred?.rule === "sentence")?.id ?? provenance.source;

/** Files the ids of rules under their messages. */
function noteRules(byMessage: Map<string | undefined, Set<string>>, ledger: Ledger, session?: string): void {
  for (const rule of ledger.items({ kind: "instruction", session })) addTo(byMessage, messageOf(rule), rule.id);
}

/** Two runs may begin alike and then part. The later one goes on under a name of its own. */
function branchOf(ledger: Ledger, run: LoggedRun): string {
  const priorItems = [...run.priorItems.values()];
  const session = priorItems.findLast((prior) => prior.session !== undefined)?.session ?? run.session;
  const firstNew = run.ids.find((id) => !run.priorItems.has(id));
  if (run.transcript.session !== undefined || priorItems.length === 0 || firstNew === undefined) return session;
  const own = new Set(priorItems.map(({ id }) => id));
  const isOthers = ({ id, data }: Item): boolean =>
    !own.has(id) && (fieldsOf(data).speaker ?? fieldsOf(data).tool) !== undefined;
  return ledger.items({ session }).some(isOthers) ? `log:${firstNew}` : session;
}

/** Set once items that an earlier release ingested have been given a session, and so no longer show their age. */
const HAS_ADOPTED = new BookmarkFamily("ingest:adopted", () => z.literal(true));

/** Earlier releases read some files otherwise. What they ingested names no session, and is older than all that does. */
async function asKnownTo(ledger: Ledger, transcript: Transcript): Promise<Transcript> {
  const oldest = ["user-", "call-", "result-"].flatMap((prefix) => ledger.items({ prefix, limit: 1 }));
  const isOlder = oldest.some(({ session }) => session === undefined) || HAS_ADOPTED.get(ledger);
  const reread = rereaders.get(transcript);
  if (!reread || !isOlder) return transcript;
  const { asRecorded } = await import("../../upgrade/transcripts/recorded.js");
  return reread((read, entries, parent) => asRecorded(read, entries, (id) => ledger.get(id) !== undefined, parent));
}

/** Records a run, or each chat of a file, as one transaction, and then has the judge read it. Doing it again adds only what is new. */
export async function ingest(into: Ledger, given: Transcript, extractOptions?: ExtractOptions): Promise<Ingestion> {
  const options = checked(given, extractOptions);
  // The person only passes the run on, so its calls must not go down as theirs.
  const { name, authority } = into.actor;
  const ledger = into.untracked().as({ name: name === authority ? "ingest" : `ingest for ${name}`, authority });
  await ledger.sync();
  // The ledger's rules are listed once for a file, however many chats it holds.
  const ruleIds = new Map<string | undefined, Set<string>>();
  noteRules(ruleIds, ledger);
  const rulesOf = (messageId: string): Item[] =>
    Array.from(ruleIds.get(messageId) ?? [], (id) => ledger.get(id) as Item).filter(
      (rule) => !isWithdrawn(rule.status) && messageOf(rule) === messageId,
    );
  const each: Ingestion[] = [];
  for (const chat of given.chats ?? [await asKnownTo(ledger, given)]) {
    const run = new LoggedRun(chat, options.isEffect);
    each.push(await ingestRun(ledger, run, rulesOf, options));
    if (given.chats) noteRules(ruleIds, ledger, run.session);
  }
  const repairs = each.map(({ repair }) => repair);
  return Object.assign(joined(each), { repair: given.chats ? combined(ledger, repairs) : repairs[0] });
}

async function ingestRun(
  ledger: Ledger,
  run: LoggedRun,
  rulesOf: (messageId: string) => Item[],
  options: ExtractOptions,
): Promise<Ingestion> {
  const { priorItems, ties } = priorItemsOf(ledger, run.transcript, run.ids, (at) => run.actionAt(at));
  run.priorItems = priorItems;
  run.rules = new Map(Array.from(priorItems.values(), ({ id }) => [id, rulesOf(id)]));
  run.session = branchOf(ledger, run);
  const { session } = run;
  const hearing = options.judge && new Hearing(options.judge);
  // Where every step is on record there is nothing to write, so the commands are worked out only if they are asked for.
  const isOnRecord = !options.extractor && run.ids.every((id, at) => priorItems.has(id) || run.isLeftOut(at));
  const recorded = isOnRecord ? undefined : await commandsFor(run, options);
  await ledger.sync();
  // A host's own text has no session in any release.
  if (hearing && [...priorItems.values()].some(({ id, session }) => session === undefined && !id.startsWith("host-"))) {
    const { adopt } = await import("../../upgrade/sessions.js");
    const known = [...run.rules].flatMap(([id, own]) => [ledger.get(id) as Item, ...own]);
    await ledger.apply([HAS_ADOPTED.set(true)]);
    await adopt(new Session(handlesOf(ledger), session), known);
  }
  const repair = await ledger.apply([...newsIn(ledger, run, recorded ?? []), ...ties]);
  const judged = hearing && (await judgeSession(ledger, session, hearing));
  const found = judged?.commands ?? [];
  return {
    get commands() {
      return (recorded ?? replay(run, hearing !== undefined)).concat(found);
    },
    compactions: compactionsOf(run, (recorded ?? []).concat(found)),
    notes: notesOn(hearing, ledger.unread({ session }).length > 0),
    repair: judged ? combined(ledger, [repair, ...judged.repairs]) : repair,
  };
}
