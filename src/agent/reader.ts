// Who reads what, and when. An answer is written as it comes, so none is paid for twice.
import { hasCode } from "../core/model/errors.js";
import { quote } from "../core/model/wording.js";
import type { Command, Item } from "../index.js";
import { apply } from "./findings/apply.js";
import { dialogueOf, type Line, linesOf } from "./findings/dialogue.js";
import type { Finder, Finding, Ruling } from "./findings/finding.js";
import { type Context, firstLook, lookBack, type Past } from "./judge/context.js";
import { type Hearing, LONGEST_PROMPT } from "./judge/judge.js";
import { messageQuestion, partsOf, type Reading } from "./judge/message.js";
import { batchOf, resultsQuestion, type TurnEnd } from "./judge/results.js";
import { fieldsOf } from "./loose.js";
import { shortDigest } from "./names.js";
import { repeatsIn } from "./plain/repeats.js";
import { plainRulesIn } from "./plain/rules.js";
import type { Session } from "./session.js";
import { behindIn, openNewRules, type Triaged, triageSession } from "./triage.js";

/** How far the reading of a line has come: its part, where a look back is to go on, and how often the judge failed. */
type Progress = { part: number; from?: number; failures?: number };

/** A quiet turn reads only this many items, however long the session. */
const RECENT_ITEMS = 400;
/** How many questions the user is kept waiting for. What is left goes into the backlog. */
const SHARE = { unanswered: 20, answered: 2, lookBack: 2, results: 4, triage: 8 } as const;
/** A page of the past leaves this much for the task and for what is being read. */
const ROOM_BESIDE_PAGE = { user: 15_000, call: 19_000, reply: 0 } as const;
/** A line that has failed this often gives way to the others, so that it cannot block the backlog. */
const MOST_FAILURES = 3;

const progressName = ({ id }: Line): string => `reading:${shortDigest(id, 16)}`;

/** Reads a session's messages and results, with a judge if there is one, and otherwise with the plain reader. */
export class Reader {
  /** What came of the findings, in order. */
  readonly rulings: Ruling[] = [];
  readonly triaged: Triaged = { affected: [], cleared: [] };
  readonly #session: Session;
  readonly #hearing?: Hearing;

  constructor(session: Session, hearing?: Hearing) {
    this.#session = session;
    this.#hearing = hearing;
  }

  /** Before the agent's model reads a request. `fresh` are the ids of the messages that came with it. */
  async beforeTurn(fresh: readonly string[]): Promise<void> {
    const lines = linesOf(this.#session, RECENT_ITEMS + fresh.length);
    const messages = lines.filter(({ id }) => fresh.includes(id));
    if (!this.#hearing) {
      for (const message of messages) await this.#readPlainly(message, lines);
      return;
    }
    const since = this.#session.ledger.get(
      lines.findLast(({ id, role }) => role === "user" && !fresh.includes(id))?.id ?? "",
    );
    const hasSpent = await this.#readBacklog(fresh);
    const lastWork = lines.findLast(({ role }) => role !== "user")?.order ?? -1;
    const unanswered = messages.filter(({ order }) => order > lastWork).length;
    const share = Math.min(unanswered + SHARE.answered, SHARE.unanswered);
    for (const [at, message] of messages.entries()) {
      if (!this.#isDue(message)) continue;
      // A chat that is first seen halfway must not keep the user waiting for a question on each old message.
      const isRead = at >= messages.length - share && (await this.#read([message], lines, SHARE.lookBack));
      if (!isRead && this.#progressOf(message).from === undefined) await this.#readPlainly(message, lines);
    }
    await openNewRules(this.#session);
    await this.triage(this.#hasChangedSince(since?.provenance.seq ?? 0) ? SHARE.triage : Number(!hasSpent));
  }

  /** After the model's last reply of a turn. */
  async afterTurn(): Promise<void> {
    if (!this.#hearing) return;
    const { ledger } = this.#session;
    const lines = linesOf(this.#session, RECENT_ITEMS);
    const request = lines.findLast(({ role }) => role === "user");
    const turn = lines.filter(({ order }) => order > (request?.order ?? -1));
    const replies = turn.filter(({ role, isQuestioned }) => role === "reply" && !isQuestioned);
    const outdated = lines.filter(({ role, isQuestioned }) => role === "reply" && isQuestioned && replies.length > 0);
    let results = turn.filter((line) => this.#isDue(line));
    for (
      let asked = 0;
      asked < SHARE.results && (results.length > 0 || (asked === 0 && outdated.length > 0));
      asked++
    ) {
      const batch = batchOf(results);
      await this.#read(batch, lines, SHARE.lookBack, asked === 0 ? { replies, outdated } : {});
      results = results.slice(batch.length);
    }
    // What changed before the model first spoke has had its share.
    if (this.#hasChangedSince(ledger.get(turn[0]?.id ?? "")?.underRules ?? 0)) await this.triage();
  }

  /** Reads all that is unread, in order, and triages after each change. No user is waiting. */
  async catchUp(): Promise<void> {
    const all = Number.POSITIVE_INFINITY;
    let lines = linesOf(this.#session);
    for (let at = 0; at < lines.length; at++) {
      const [line, found] = [lines[at], this.rulings.length];
      if (!this.#isDue(line)) continue;
      const isRead = await this.#read(this.#withItsTurn(line, lines), lines, all);
      if (!isRead && line.role === "user") await this.#readPlainly(line, lines);
      if (this.rulings.length === found || !isRead) continue;
      await this.triage(all);
      // A late rule has the messages after it read again.
      lines = linesOf(this.#session);
      at = lines.findLastIndex(({ order }) => order <= line.order);
    }
    await openNewRules(this.#session);
    await this.triage(all);
  }

  async triage(mostQuestions: number = SHARE.triage): Promise<void> {
    if (!this.#hearing) return;
    const { affected, cleared } = await triageSession(this.#session, this.#hearing, mostQuestions);
    this.triaged.affected.push(...affected);
    this.triaged.cleared.push(...cleared);
  }

  /** With no judge, a call that repeats an earlier one is all the sign of a correction that there is. */
  async afterCall(id: string): Promise<void> {
    const lines = this.#hearing ? [] : linesOf(this.#session, 100);
    const upTo = lines.slice(0, lines.findIndex((line) => line.id === id) + 1);
    if (upTo.length > 0) await this.#apply(repeatsIn(upTo), "plain", upTo);
  }

  #isDue({ unread, id }: Line): boolean {
    const { ledger } = this.#session;
    return unread !== undefined && ledger.get(unread)?.unread === true && (ledger.get(id)?.phase ?? "done") === "done";
  }

  #progressOf(line: Line): Progress {
    return { part: 0, ...fieldsOf(this.#session.ledger.bookmark(progressName(line))) };
  }

  /** Whether some work is behind on something that changed after a position. An older change has had its share. */
  #hasChangedSince(seq: number): boolean {
    const changes = new Set(behindIn(this.#session).flatMap((work) => work.changes.map(({ id }) => id)));
    return [...changes].some((id) => {
      const { retraction, provenance } = this.#session.ledger.get(id) as Item;
      return (retraction ?? provenance).seq > seq;
    });
  }

  /** A message by itself, or a result with the unread ones that follow it in its turn. */
  #withItsTurn(line: Line, lines: readonly Line[]): Line[] {
    if (line.role === "user") return [line];
    const later = lines.slice(lines.indexOf(line));
    const end = later.findIndex(({ role }) => role === "user");
    return batchOf(later.slice(0, end < 0 ? undefined : end).filter((each) => this.#isDue(each)));
  }

  /** Spends one question on what earlier requests left unread, and says whether there was any. */
  async #readBacklog(fresh: readonly string[]): Promise<boolean> {
    const { ledger, name } = this.#session;
    if (!ledger.unread({ session: name }).some(({ id }) => !fresh.includes(id))) return false;
    const lines = linesOf(this.#session);
    const rank = (line: Line): number => Math.floor((this.#progressOf(line).failures ?? 0) / MOST_FAILURES);
    const [line] = lines
      .filter((each) => this.#isDue(each) && !fresh.includes(each.id))
      .sort((a, b) => rank(a) - rank(b));
    if (line) await this.#read(this.#withItsTurn(line, lines), lines, 0, {}, 1);
    return line !== undefined;
  }

  /** Has the judge read one message, or some results. It says whether the judge got to the end of them. */
  async #read(
    subjects: readonly Line[],
    given: readonly Line[],
    mostPages: number,
    turn: Omit<TurnEnd, "results"> = {},
    mostQuestions = Number.POSITIVE_INFINITY,
  ): Promise<boolean> {
    const hearing = this.#hearing as Hearing;
    const [first = given[given.length - 1]] = subjects;
    const parts = first.role === "user" ? partsOf(first) : [[]];
    let progress = this.#progressOf(first);
    let lines = given;
    for (let [asked, pages] = [0, 0]; progress.part < parts.length; asked++) {
      const { part, from, failures = 0 } = progress;
      if (hearing.isDown || asked === mostQuestions || (from !== undefined && asked > 0 && pages++ === mostPages))
        return false;
      if (from !== undefined && lines === given) lines = linesOf(this.#session);
      const own = lines.filter(({ id }) => subjects.some((subject) => subject.id === id));
      const text =
        first.role === "user"
          ? parts[part].map((piece) => piece.text).join(" ")
          : own.map((line) => `${JSON.stringify(line.call?.input)} ${line.text}`).join(" ");
      const context = this.#contextFor(own[0], text, lines, from);
      const reading: Reading | undefined = await (first.role === "user"
        ? hearing.ask(messageQuestion(own[0], parts[part], context), quote(first.id))
        : hearing.ask(resultsQuestion({ ...(from === undefined && turn), results: own }, context), quote(first.id)));
      if (reading) await this.#take(reading, own[0], lines);
      const goesOn = reading?.needsMore && context.next !== undefined;
      progress = !reading
        ? { ...progress, failures: failures + 1 }
        : goesOn
          ? { part, from: context.next }
          : { part: part + 1 };
      if (subjects.length > 0 && progress.part < parts.length)
        await this.#session.note([{ op: "bookmark", name: progressName(first), value: progress }]);
      if (!reading || subjects.length === 0) return false;
    }
    await this.#session.note([
      ...subjects.map(({ unread }) => this.#session.marking(unread as string, false)),
      { op: "bookmark", name: progressName(first), value: null },
    ]);
    return true;
  }

  #contextFor(subject: Line | undefined, text: string, lines: readonly Line[], from: number | undefined): Context {
    const isEarlier = ({ order }: { order: number }): boolean => subject !== undefined && order < subject.order;
    // Outside a conversation, only what an effect's result says of itself is read.
    const isChat = subject && lines.some(({ role }) => role === "user");
    const past: Past = {
      lines: isChat ? lines.filter(isEarlier) : [],
      rules: subject?.role === "user" ? dialogueOf(this.#session, lines).rules.filter(isEarlier) : [],
      isCut: Boolean(isChat) && this.#session.ledger.count({ session: this.#session.name }) > RECENT_ITEMS,
    };
    if (from === undefined) return firstLook(text, past);
    return lookBack(from, past, LONGEST_PROMPT - ROOM_BESIDE_PAGE[subject?.role ?? "call"]);
  }

  async #take({ findings, replaced = [] }: Reading, subject: Line | undefined, lines: readonly Line[]): Promise<void> {
    const session = this.#session;
    await session.user.sync();
    // What was only assumed may have been so from the very start.
    const isUnsaid = findings.some((finding) => finding.type === "change" && finding.was === "" && !finding.wasIn);
    const start = isUnsaid
      ? [
          {
            id: session.ledger.items({ session: session.name, limit: 1 })[0].id,
            order: -1,
            role: "reply",
            text: "",
          } as const,
        ]
      : [];
    const rulings = await this.#apply(findings, "judge", [...start, ...lines]);
    const hasRule = rulings.some(({ does, commands }) => does === "adds" && commands.length > 0);
    // The messages after a rule that is found late were read without it, and one of them may lift it.
    const later = hasRule ? lines.filter(({ role, order }) => role === "user" && order > (subject as Line).order) : [];
    const reason = "The user has been given a newer reply";
    await session.note([
      ...later.map(({ id }) => session.marking(id, true)),
      ...replaced.map(({ id }): Command => ({ op: "retract", id, reason })),
    ]);
  }

  async #readPlainly(message: Line, lines: readonly Line[]): Promise<void> {
    await this.#apply(
      plainRulesIn(message, (sentence) => this.#session.isBan(sentence)),
      "plain",
      lines,
    );
  }

  async #apply(findings: readonly Finding[], finder: Finder, lines: readonly Line[]): Promise<Ruling[]> {
    const rulings: Ruling[] = [];
    for (const finding of findings) {
      try {
        rulings.push(await apply(this.#session, finding, finder, lines));
      } catch (error) {
        if (!hasCode(error, "invalid")) throw error;
        this.#hearing?.notes.push(`A finding was passed over. ${error.message}`);
      }
    }
    this.rulings.push(...rulings.filter(({ commands }) => commands.length > 0));
    return rulings;
  }
}
