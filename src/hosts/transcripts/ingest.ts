import * as z from "zod";
import { Hearing } from "../../agent/judge/judge.js";
import { combined } from "../../agent/repairs.js";
import { handlesOf, Session } from "../../agent/session.js";
import { priorItemsOf } from "../../coding/logs/prior-items.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { RelianceError, wroteNothing } from "../../core/model/errors.js";
import type { Item, Ledger, Repair } from "../../index.js";
import { BatchWriter } from "./batch-writer.js";
import { compactionsOf } from "./compactions.js";
import { checked, commandsFor, type Extraction, type ExtractOptions, isUnread, joined, unreadNote } from "./extract.js";
import { judgeSession } from "./judging.js";
import { branchOf, newsIn, ownItemsOf, rulesOf } from "./on-record.js";
import { replayed } from "./replay.js";
import { LoggedRun } from "./run.js";
import type { Transcript } from "./transcript.js";

/** What was extracted from a run, and what recording it did. */
export interface Ingestion extends Extraction {
  readonly repair: Repair;
}

/** Set once items that an earlier release ingested have been given a session, and so no longer show their age. */
const HAS_ADOPTED = new BookmarkFamily("ingest:adopted", () => z.literal(true));

/** What earlier releases ingested names no session, and is older than all that does. */
function holdsEarlierIngests(ledger: Ledger): boolean {
  const oldest = ["user-", "call-", "result-"].flatMap((prefix) => ledger.items({ prefix, limit: 1 }));
  return oldest.some(({ session }) => session === undefined) || HAS_ADOPTED.get(ledger) === true;
}

/** A judge reads by session, so what an earlier release recorded of a run is given one. */
async function adoptEarlier(ledger: Ledger, run: LoggedRun): Promise<void> {
  if (ownItemsOf(run).every(({ session }) => session !== undefined)) return;
  const { adopt } = await import("../../upgrade/sessions.js");
  const ids = new Set(Array.from(run.priorItems.values(), ({ id }) => id));
  const known = [...ids].flatMap((id) => [ledger.get(id) as Item, ...(run.rules.get(id) ?? [])]);
  await ledger.apply([HAS_ADOPTED.set(true)]);
  await adopt(new Session(handlesOf(ledger), run.session), known);
}

async function ingestRun(writer: BatchWriter, chat: Transcript, options: ExtractOptions): Promise<Extraction> {
  const [{ ledger }, run] = [writer, new LoggedRun(chat, options.isEffect)];
  await writer.flushBefore(run.ids);
  const { priorItems, ties } = priorItemsOf(ledger, chat, run.ids, (at) => run.actionAt(at));
  run.priorItems = priorItems;
  run.rules = rulesOf(ledger, run);
  run.session = branchOf(ledger, run);
  const hearing = options.judge && new Hearing(options.judge);
  // Where every step is on record there is nothing to write, so the commands are worked out only if they are asked for.
  const isOnRecord = !options.extractor && run.ids.every((id, at) => priorItems.has(id) || run.isLeftOut(at));
  const recorded = isOnRecord ? [] : await commandsFor(run, options);
  await ledger.sync();
  if (hearing) await adoptEarlier(ledger, run);
  const news = newsIn(ledger, run, recorded);
  await writer.add(ties.concat(news));
  if (hearing) await writer.flush();
  const found = hearing ? await judgeSession(ledger, run.session, hearing, writer.repairs) : [];
  return {
    get commands() {
      return (isOnRecord ? replayed(run, hearing !== undefined) : recorded).concat(found);
    },
    compactions: compactionsOf(run, recorded.concat(found)),
    notes: hearing?.notes ?? unreadNote(news.some(isUnread) || ledger.unread({ session: run.session }).length > 0),
  };
}

/** Records a run, or each chat of a file, and then has the judge read it. Doing it again adds only what is new. */
export async function ingest(into: Ledger, given: Transcript, extractOptions?: ExtractOptions): Promise<Ingestion> {
  const options = checked(given, extractOptions);
  // The person only passes the run on, so its calls must not go down as theirs.
  const { name, authority } = into.actor;
  const ledger = into.untracked().as({ name: name === authority ? "ingest" : `ingest for ${name}`, authority });
  await ledger.sync();
  if (!given.chats && holdsEarlierIngests(ledger)) {
    await (await import("../../upgrade/transcripts/ties.js")).tieToEarlier(ledger, given);
  }
  const [writer, each] = [new BatchWriter(ledger), [] as Extraction[]];
  const { repairs } = writer;
  try {
    for (const chat of given.chats ?? [given]) each.push(await ingestRun(writer, chat, options));
    await writer.flush();
  } catch (cause) {
    if (repairs.length === 0 || !wroteNothing(cause)) throw cause;
    const outcome = "The start of the transcript was recorded. Ingesting it again adds the rest.";
    throw new RelianceError(cause.code, cause.problem, { advice: cause.advice, outcome, cause });
  }
  return Object.assign(joined(each), { repair: repairs.length === 1 ? repairs[0] : combined(ledger, repairs) });
}
