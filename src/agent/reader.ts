// Who reads what, and when.

import { hasCode } from "../core/model/errors.js";
import type { Item } from "../index.js";
import { applyFinding } from "./findings/apply.js";
import { type Line, sessionLines } from "./findings/dialogue.js";
import type { Finder, Finding, Ruling } from "./findings/finding.js";
import type { Hearing } from "./judge/judge.js";
import { judgeReads, noteProgress, progressOf } from "./judge/reading.js";
import { batchOf } from "./judge/results.js";
import { repeatsIn } from "./plain/repeats.js";
import { plainRulesIn } from "./plain/rules.js";
import type { Session } from "./session.js";
import { asShown } from "./shown.js";
import { behindIn, openNewRules, triageChats } from "./triage.js";

/** A question is put with only this many items in view, however long the session. */
const ITEMS_READ = 400;
const LAST_TURN = 40;
/** How many questions the user is kept waiting for. What is left goes into the backlog. */
const SHARE = { unanswered: 20, answered: 2, lookBack: 2, results: 4 } as const;
/** A line that has failed this often gives way to the others, so that it cannot block the backlog. */
const MOST_FAILURES = 3;

const messagesAfter = (line: Line, lines: readonly Line[]): Line[] =>
  lines.filter(({ role, order }) => role === "user" && order > line.order);

/** Reads a session's messages and results, with a judge if there is one, and otherwise with the plain reader. */
export class Reader {
  /** What came of the findings, in order. */
  readonly rulings: Ruling[] = [];

  constructor(
    readonly session: Session,
    readonly hearing?: Hearing,
  ) {}

  /** Before the agent's model reads a request. `fresh` are the ids of the messages that came with it. */
  async beforeTurn(fresh: readonly string[]): Promise<void> {
    // Each message may bring a reply with it. Only the judge looks further back.
    const isAsked = this.hearing !== undefined && this.session.ledger.unread({ session: this.session.name }).length > 0;
    const lines = sessionLines(this.session, 2 * fresh.length + (isAsked ? ITEMS_READ : LAST_TURN));
    const messages = lines.filter(({ id }) => fresh.includes(id));
    if (!this.hearing) {
      for (const message of messages) await this.#readPlainly(message, lines);
      return;
    }
    const previous = lines.findLast(({ id, role }) => role === "user" && !fresh.includes(id));
    const since = this.session.ledger.get(previous?.id ?? "");
    const backlog = await this.#readBacklog(fresh);
    const lastWork = lines.findLast(({ role }) => role !== "user")?.order ?? -1;
    const unanswered = messages.filter(({ order }) => order > lastWork).length;
    const share = Math.min(unanswered + SHARE.answered, SHARE.unanswered);
    for (const [at, message] of messages.entries()) {
      if (!this.#isDue(message)) continue;
      // A chat that is first seen halfway must not keep the user waiting for a question on each old message.
      const isRead =
        at >= messages.length - share && (await judgeReads(this, [message], lines, { mostPages: SHARE.lookBack }));
      if (!isRead && progressOf(this.session, message).from === undefined) await this.#readPlainly(message, lines);
    }
    // While the judge is down, the order of the backlog must stay as it is.
    if (backlog?.hasFailed && !this.hearing.isDown) {
      const { failures = 0 } = progressOf(this.session, backlog.line);
      await noteProgress(this.session, backlog.line, { failures: failures + 1 });
    }
    await openNewRules(this.session);
    const hasChanged = this.rulings.length > 0 || this.#hasChangedSince(since?.provenance.seq ?? 0);
    if (hasChanged || !backlog) await triageChats(this.session, this.hearing, hasChanged ? undefined : 1);
  }

  /** After the model's last reply to a message, by default the latest. */
  async afterTurn(message?: string): Promise<void> {
    const { ledger, name: session } = this.session;
    const isQuiet = ledger.unread({ session }).length + ledger.count({ session, status: "reopened" }) === 0;
    if (!this.hearing || (isQuiet && behindIn(this.session).length === 0)) return;
    const lines = sessionLines(this.session, ITEMS_READ);
    const request = lines.find(({ id }) => id === message) ?? lines.findLast(({ role }) => role === "user");
    const turn = lines.filter(({ order }) => order > (request?.order ?? -1));
    const replies = turn.filter(({ role, isQuestioned }) => role === "reply" && !isQuestioned);
    const outdated = lines.filter(({ role, isQuestioned }) => role === "reply" && isQuestioned && replies.length > 0);
    let results = turn.filter((line) => this.#isDue(line));
    for (let asked = 0; asked < SHARE.results; asked++) {
      const [batch, said] = [batchOf(results), asked === 0 ? { replies, outdated } : {}];
      if (batch.length === 0 && !said.outdated?.length) break;
      await judgeReads(this, batch, lines, { mostPages: SHARE.lookBack, turn: said });
      results = results.slice(batch.length);
    }
    // What changed before the model first spoke has had its share.
    if (this.#hasChangedSince(ledger.get(turn[0]?.id ?? "")?.underRules ?? 0))
      await triageChats(this.session, this.hearing);
  }

  /** Reads all that is unread, in order, and triages after each change. No user is waiting. */
  async catchUp(): Promise<void> {
    let { lines, known } = this.#whole();
    for (let at = 0; at < lines.length; at++) {
      const [line, found] = [lines[at], this.rulings.length];
      if (!this.#isDue(line)) continue;
      const subjects = this.#withItsTurn(line, lines.slice(at, at + ITEMS_READ));
      const after = messagesAfter(line, known);
      // Each question costs the same, however long the session.
      const inView = [...lines.slice(Math.max(0, at - ITEMS_READ), at), ...subjects, ...after];
      const isRead = await judgeReads(this, subjects, inView, { later: after.filter(({ unread }) => !unread) });
      if (!isRead && line.role === "user") await this.#readPlainly(line, inView);
      if (this.rulings.length === found || !isRead) continue;
      await triageChats(this.session, this.hearing, Infinity);
      // A late finding has the messages after it read again.
      ({ lines, known } = this.#whole());
      at = lines.findLastIndex(({ order }) => order <= line.order);
    }
    await openNewRules(this.session);
    await triageChats(this.session, this.hearing, Infinity);
  }

  /** With no judge, a call that repeats an earlier one is all the sign of a correction that there is. */
  async afterCall(id: string): Promise<void> {
    const lines = sessionLines(this.session, 100);
    const upTo = lines.slice(0, lines.findIndex((line) => line.id === id) + 1);
    if (upTo.length > 0) await this.apply(repeatsIn(upTo), "plain", upTo);
  }

  async apply(findings: readonly Finding[], finder: Finder, lines: readonly Line[]): Promise<Ruling[]> {
    const rulings: Ruling[] = [];
    for (const finding of findings) {
      try {
        rulings.push(await applyFinding(this.session, finding, finder, lines));
      } catch (error) {
        if (!hasCode(error, "invalid")) throw error;
        this.hearing?.notes.push(`A finding was passed over. ${error.message}`);
      }
    }
    this.rulings.push(...rulings.filter(({ commands }) => commands.length > 0));
    return rulings;
  }

  /** Where there is a judge, this only stands in until it has read the message. */
  async #readPlainly(message: Line, lines: readonly Line[]): Promise<void> {
    const findings = plainRulesIn(message, (sentence) => this.session.isBan(sentence));
    const made = (await this.apply(findings, "plain", lines)).filter(({ commands }) => commands.length > 0);
    if (this.hearing && made.length > 0)
      await noteProgress(this.session, message, { guessed: made.map(({ id }) => id) });
  }

  /** All the lines, and the messages among them that have been read, or have given a rule. */
  #whole(): { lines: Line[]; known: Line[] } {
    const lines = sessionLines(this.session);
    const sources = new Set(
      this.session.rules().flatMap(({ supports, provenance }) => [provenance.source, supports[0]?.[0]?.id]),
    );
    return { lines, known: lines.filter(({ id, role, unread }) => role === "user" && (!unread || sources.has(id))) };
  }

  #isDue({ unread, id }: Line): boolean {
    const { ledger } = this.session;
    return unread !== undefined && ledger.get(unread)?.unread === true && (ledger.get(id)?.phase ?? "done") === "done";
  }

  /** Whether some work is behind on something that changed after a position. An older change has had its share. */
  #hasChangedSince(seq: number): boolean {
    const changes = new Set(behindIn(this.session).flatMap((work) => work.changes.map(({ id }) => id)));
    return [...changes].some((id) => {
      const { retraction, provenance } = this.session.ledger.get(id) as Item;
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

  /** Spends one question on what earlier requests left unread, if anything. */
  async #readBacklog(fresh: readonly string[]): Promise<{ line: Line; hasFailed: boolean } | undefined> {
    const { ledger, name } = this.session;
    const isWaiting = (item: Item): boolean => !fresh.includes(item.id) && asShown(ledger, item).unread === true;
    if (!ledger.unread({ session: name }).some(isWaiting)) return undefined;
    const lines = sessionLines(this.session);
    const rank = (line: Line): number => Math.floor((progressOf(this.session, line).failures ?? 0) / MOST_FAILURES);
    const [line] = lines
      .filter((each) => this.#isDue(each) && !fresh.includes(each.id))
      .sort((a, b) => rank(a) - rank(b));
    if (!line) return undefined;
    const later = messagesAfter(line, lines).filter(({ id }) => !fresh.includes(id));
    await judgeReads(this, this.#withItsTurn(line, lines), lines, { mostQuestions: 1, later });
    return { line, hasFailed: this.hearing?.hasJustFailed === true };
  }
}
