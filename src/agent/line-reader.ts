// The reading of one message, or of some results. An answer is written as it comes, so none is paid for twice.
import * as z from "zod";
import { BookmarkFamily } from "../core/model/bookmarks.js";
import { hasCode } from "../core/model/errors.js";
import { defined } from "../core/model/json.js";
import { quote } from "../core/model/wording.js";
import type { Command } from "../index.js";
import { applyFinding, dropping } from "./findings/apply.js";
import { dialogueOf, type Line, linesElsewhere, linesOf } from "./findings/dialogue.js";
import type { Finder, Finding, Ruling } from "./findings/finding.js";
import { firstLook, lookBack, type Past, type ShownPast } from "./judge/context.js";
import { type Hearing, LONGEST_PROMPT } from "./judge/judge.js";
import { messageQuestion, partsOf, shownOfLater, type Verdict } from "./judge/message.js";
import { resultsQuestion, type TurnEnd } from "./judge/results.js";
import { shortDigest } from "./names.js";
import { plainRulesIn } from "./plain/rules.js";
import type { Session } from "./session.js";

/** By line, how far its reading has come. */
const PROGRESS = new BookmarkFamily("reading:", () =>
  z.object({
    part: z.number(),
    /** Where a look back is to go on. */
    from: z.number().optional(),
    /** How often it failed while the judge answered other questions. */
    failures: z.number().optional(),
    /** The rules that the plain reader made of it meanwhile, and that the judge has not found yet. */
    guessed: z.array(z.string()).optional(),
  }),
);

type ReadingProgress = NonNullable<ReturnType<typeof PROGRESS.get>>;

export interface ReadingLimits {
  /** Of the past. */
  readonly mostPages?: number;
  readonly mostQuestions?: number;
  /** The user's later messages, if it is read out of its turn. They may take it back. */
  readonly later?: readonly Line[];
  readonly turn?: Omit<TurnEnd, "results">;
}

/** A page of the past leaves this much for the task and for what is being read. */
const ROOM_BESIDE_PAGE = { user: 17_000, call: 19_000, reply: 0 } as const;

/** How much of the user's other chats a first look chooses from. */
const NEAR = { chats: 4, items: 50 } as const;

const keyOf = ({ id }: Line): string => shortDigest(id, 16);

export class LineReader {
  /** What came of the findings, in order. */
  readonly rulings: Ruling[] = [];
  readonly #session: Session;
  readonly #hearing?: Hearing;

  constructor(session: Session, hearing?: Hearing) {
    this.#session = session;
    this.#hearing = hearing;
  }

  progressOf(line: Line): ReadingProgress {
    return PROGRESS.get(this.#session.ledger, keyOf(line)) ?? { part: 0 };
  }

  async noteProgress(line: Line, progress: Partial<ReadingProgress>): Promise<void> {
    await this.#session.note([PROGRESS.set(defined({ ...this.progressOf(line), ...progress }), keyOf(line))]);
  }

  /** It says whether the judge got to the end. With no subjects, the question is only about the turn's replies. */
  async read(subjects: readonly Line[], given: readonly Line[], limits: ReadingLimits = {}): Promise<boolean> {
    const { mostPages, mostQuestions, turn, later = [] } = limits;
    const [session, hearing] = [this.#session, this.#hearing as Hearing];
    const [first = given[given.length - 1]] = subjects;
    const parts = first.role === "user" ? partsOf(first) : [[]];
    let { part, from, guessed = [] } = this.progressOf(first);
    let lines = given;
    for (let [asked, pages] = [0, 0]; part < parts.length; asked++) {
      const isLookingBack = from !== undefined;
      if (hearing.isDown || asked === mostQuestions || (isLookingBack && asked > 0 && pages++ === mostPages))
        return false;
      if (isLookingBack && lines === given) lines = linesOf(session);
      const own = lines.filter(({ id }) => subjects.some((subject) => subject.id === id));
      const texts =
        first.role === "user"
          ? parts[part].map(({ text }) => text)
          : own.map(({ call, text }) => `${JSON.stringify(call?.input)} ${text}`);
      const context = this.#contextFor(own[0], texts.join(" "), lines, from);
      const reading: Verdict | undefined = await (first.role === "user"
        ? hearing.ask(
            messageQuestion(own[0], parts[part], context, later, session.userId !== undefined),
            quote(first.id),
          )
        : hearing.ask(resultsQuestion({ ...(!isLookingBack && turn), results: own }, context), quote(first.id)));
      if (!reading) return false;
      const rulings = await this.#take(reading, own[0], lines, later);
      if (subjects.length === 0) return true;
      guessed = guessed.filter((id) => !rulings.some((ruling) => ruling.id === id));
      from = reading.needsMore ? context.next : undefined;
      if (from === undefined) part++;
      if (part < parts.length) await this.noteProgress(first, { part, from, guessed });
    }
    const isAsGuessed = (id: string): boolean =>
      session.rules().some((rule) => rule.id === id && rule.heard && rule.version === 1);
    await session.note([
      ...guessed
        .filter(isAsGuessed)
        .flatMap((id) => dropping(session.ledger, id, "The judge read its message, and found no such rule")),
      ...subjects.map(({ unread }) => session.marking(unread as string, false)),
      PROGRESS.set(null, keyOf(first)),
    ]);
    return true;
  }

  /** Where there is a judge, this only stands in until it has read the message. */
  async readPlainly(message: Line, lines: readonly Line[]): Promise<void> {
    const findings = plainRulesIn(message, (sentence) => this.#session.isBan(sentence));
    const made = (await this.apply(findings, "plain", lines)).flatMap(({ id, commands }) =>
      commands.length > 0 ? id : [],
    );
    if (this.#hearing && made.length > 0) await this.noteProgress(message, { guessed: made });
  }

  async apply(findings: readonly Finding[], finder: Finder, lines: readonly Line[]): Promise<Ruling[]> {
    const rulings: Ruling[] = [];
    for (const finding of findings) {
      try {
        rulings.push(await applyFinding(this.#session, finding, finder, lines));
      } catch (error) {
        if (!hasCode(error, "invalid")) throw error;
        this.#hearing?.notes.push(`A finding was passed over. ${error.message}`);
      }
    }
    this.rulings.push(...rulings.filter(({ commands }) => commands.length > 0));
    return rulings;
  }

  #contextFor(subject: Line | undefined, text: string, lines: readonly Line[], from: number | undefined): ShownPast {
    const isEarlier = ({ order }: { order: number }): boolean => subject !== undefined && order < subject.order;
    // Outside a conversation, only what an effect's result says of itself is read.
    const isChat = subject && lines.some(({ role }) => role === "user");
    const isMessage = subject?.role === "user";
    const chats = isMessage ? this.#session.otherChats() : [];
    const elsewhere = from === undefined ? linesElsewhere(chats.slice(-NEAR.chats), NEAR.items) : linesElsewhere(chats);
    const { ledger, name } = this.#session;
    const past: Past = {
      lines: isChat ? [...elsewhere, ...lines.filter(isEarlier)] : [],
      rules: isMessage ? dialogueOf(this.#session, lines).rules.filter(isEarlier) : [],
      isCut:
        chats.length > NEAR.chats ||
        chats.some((chat) => ledger.count({ session: chat.name }) > NEAR.items) ||
        (Boolean(isChat) && ledger.items({ session: name, limit: 1 })[0].id !== lines[0].id),
    };
    if (from === undefined) return firstLook(text, past);
    return lookBack(from, past, LONGEST_PROMPT - ROOM_BESIDE_PAGE[subject?.role ?? "call"]);
  }

  async #take(
    { findings, replaced = [] }: Verdict,
    subject: Line | undefined,
    lines: readonly Line[],
    later: readonly Line[],
  ): Promise<Ruling[]> {
    const session = this.#session;
    await session.user.sync();
    // What was only assumed may have been so from the very start.
    const isUnsaid = findings.some((finding) => finding.type === "change" && finding.was === "" && !finding.wasIn);
    const start = isUnsaid ? session.ledger.items({ session: session.name, limit: 1 }) : [];
    const rulings = await this.apply(findings, "judge", [
      ...start.map(({ id }): Line => ({ id, order: -1, role: "reply", text: "" })),
      ...lines,
    ]);
    const news = rulings.filter(({ commands, does }) => commands.length > 0 && does !== "doubts");
    // Later messages were read without this. One may lift a new rule, or take back a change in words that were not shown.
    const shown = news.some(({ does }) => does === "adds") ? [] : shownOfLater(later);
    const again =
      news.length > 0 ? lines.filter(({ role, order }) => role === "user" && order > (subject as Line).order) : [];
    const reason = "The user has been given a newer reply";
    await session.note([
      ...again.flatMap(({ id }) => (shown.some((line) => line.id === id) ? [] : session.marking(id, true))),
      ...replaced.map(({ id }): Command => ({ op: "retract", id, reason })),
    ]);
    return rulings;
  }
}
