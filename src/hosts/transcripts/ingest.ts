import { idsOf } from "../../agent/ids.js";
import { Hearing } from "../../agent/judge/judge.js";
import { combined } from "../../agent/repairs.js";
import { priorItemsOf } from "../../coding/logs/prior-items.js";
import { RelianceError, wroteNothing } from "../../core/model/errors.js";
import type { Ledger, Repair } from "../../index.js";
import { adoptEarlier, holdsEarlierIngests } from "../../upgrade/transcripts/adoption.js";
import { BatchWriter } from "./batch-writer.js";
import { compactionsOf } from "./compactions.js";
import { checked, commandsFor, type Extraction, type ExtractOptions, isUnread, joined, unreadNote } from "./extract.js";
import { judgeSession } from "./judging.js";
import { branchOf, newsIn, rulesOf } from "./on-record.js";
import { idsInLedger } from "./parting.js";
import { replayed } from "./replay.js";
import { LoggedRun } from "./run.js";
import type { Transcript } from "./transcript.js";

/** What was extracted from a run, and what recording it did. */
export interface Ingestion extends Extraction {
  readonly repair: Repair;
}

async function ingestRun(writer: BatchWriter, chat: Transcript, options: ExtractOptions): Promise<Extraction> {
  const [{ ledger }, ids] = [writer, idsOf(chat)];
  await writer.flushBefore(ids);
  const run = new LoggedRun(chat, idsInLedger(ledger, chat, ids), options.isEffect);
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
