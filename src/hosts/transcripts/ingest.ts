import * as z from "zod";
import { Hearing } from "../../agent/judge/judge.js";
import { fieldsOf } from "../../agent/loose.js";
import { combined } from "../../agent/repairs.js";
import { handlesOf, Session } from "../../agent/session.js";
import { priorItemsOf } from "../../coding/logs/prior-items.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { addTo } from "../../core/model/collections.js";
import { RelianceError, wroteNothing } from "../../core/model/errors.js";
import { isWithdrawn } from "../../core/model/item.js";
import type { Item, Ledger, Repair } from "../../index.js";
import { compactionsOf } from "./compactions.js";
import { checked, commandsFor, type Extraction, type ExtractOptions, isUnread, joined, unreadNote } from "./extract.js";
import { judgeSession } from "./judging.js";
import { replay } from "./replay.js";
import { LoggedRun } from "./run.js";
import type { Transcript } from "./transcript.js";
import { newsIn, transactionsOf } from "./write.js";

/** What was extracted from a run, and what recording it did. */
export interface Ingestion extends Extraction {
  readonly repair: Repair;
}

/** The message that a rule is a sentence of, or that stated it formally. */
const messageOf = ({ supports, provenance }: Item): string | undefined =>
  supports[0]?.find(({ inferred }) => inferred?.rule === "sentence")?.id ?? provenance.source;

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

/** What earlier releases ingested names no session, and is older than all that does. */
function holdsEarlierIngests(ledger: Ledger): boolean {
  const oldest = ["user-", "call-", "result-"].flatMap((prefix) => ledger.items({ prefix, limit: 1 }));
  return oldest.some(({ session }) => session === undefined) || HAS_ADOPTED.get(ledger) === true;
}

/** A judge reads by session. A host's own text has none in any release. */
async function adoptEarlier(ledger: Ledger, { priorItems, rules, session }: LoggedRun): Promise<void> {
  if ([...priorItems.values()].every(({ id, session }) => session !== undefined || id.startsWith("host-"))) return;
  const { adopt } = await import("../../upgrade/sessions.js");
  const known = [...rules].flatMap(([id, own]) => [ledger.get(id) as Item, ...own]);
  await ledger.apply([HAS_ADOPTED.set(true)]);
  await adopt(new Session(handlesOf(ledger), session), known);
}

/** Records the runs of one transcript. */
class Ingester {
  /** Of each write so far. */
  readonly repairs: Repair[] = [];
  readonly #ledger: Ledger;
  readonly #options: ExtractOptions;
  /** The ids of the ledger's rules, by their messages. They are listed once for a file, however many chats it holds. */
  readonly #ruleIds = new Map<string | undefined, Set<string>>();
  #lastSession: string | undefined;

  constructor(ledger: Ledger, options: ExtractOptions) {
    this.#ledger = ledger;
    this.#options = options;
  }

  async record(run: LoggedRun): Promise<Extraction> {
    const [ledger, options] = [this.#ledger, this.#options];
    const { priorItems, ties } = priorItemsOf(ledger, run.transcript, run.ids, (at) => run.actionAt(at));
    run.priorItems = priorItems;
    run.rules = this.#rulesOf(Array.from(priorItems.values(), ({ id }) => id));
    run.session = this.#lastSession = branchOf(ledger, run);
    const { session } = run;
    const hearing = options.judge && new Hearing(options.judge);
    // Where every step is on record there is nothing to write, so the commands are worked out only if they are asked for.
    const isOnRecord = !options.extractor && run.ids.every((id, at) => priorItems.has(id) || run.isLeftOut(at));
    const recorded = isOnRecord ? [] : await commandsFor(run, options);
    await ledger.sync();
    if (hearing) await adoptEarlier(ledger, run);
    const news = newsIn(ledger, run, recorded);
    for (const commands of transactionsOf(ties.concat(news))) this.repairs.push(await ledger.apply(commands));
    const found = hearing ? await judgeSession(ledger, session, hearing, this.repairs) : [];
    return {
      get commands() {
        return (isOnRecord ? replay(run, hearing !== undefined) : recorded).concat(found);
      },
      compactions: compactionsOf(run, recorded.concat(found)),
      notes: hearing?.notes ?? unreadNote(news.some(isUnread) || ledger.unread({ session }).length > 0),
    };
  }

  #rulesOf(messageIds: readonly string[]): Map<string, Item[]> {
    const ledger = this.#ledger;
    for (const rule of ledger.items({ kind: "instruction", session: this.#lastSession })) {
      addTo(this.#ruleIds, messageOf(rule), rule.id);
    }
    const rulesOf = (messageId: string): Item[] =>
      Array.from(this.#ruleIds.get(messageId) ?? [], (id) => ledger.get(id) as Item).filter(
        (rule) => !isWithdrawn(rule.status) && messageOf(rule) === messageId,
      );
    return new Map(messageIds.map((id) => [id, rulesOf(id)]));
  }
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
  const [ingester, each] = [new Ingester(ledger, options), [] as Extraction[]];
  const { repairs } = ingester;
  try {
    for (const chat of given.chats ?? [given]) each.push(await ingester.record(new LoggedRun(chat, options.isEffect)));
  } catch (cause) {
    if (repairs.length === 0 || !wroteNothing(cause)) throw cause;
    const outcome = "The start of the transcript was recorded. Ingesting it again adds the rest.";
    throw new RelianceError(cause.code, cause.problem, { advice: cause.advice, outcome, cause });
  }
  return Object.assign(joined(each), { repair: repairs.length === 1 ? repairs[0] : combined(ledger, repairs) });
}
