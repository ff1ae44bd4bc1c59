// The judge's reading of one message, or of some results. An answer is written as it comes, so none is paid for twice.
import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { defined } from "../../core/model/json.js";
import { quote } from "../../core/model/wording.js";
import type { Command } from "../../index.js";
import { dropping } from "../findings/apply.js";
import { type Line, sessionLines } from "../findings/dialogue.js";
import type { Ruling } from "../findings/finding.js";
import { shortDigest } from "../names.js";
import type { Reader } from "../reader.js";
import type { Session } from "../session.js";
import { pastShown } from "./context.js";
import type { Hearing } from "./judge.js";
import { messageQuestion, partsOf, shownOfLater, type Verdict } from "./message.js";
import { resultsQuestion, type TurnEnd } from "./results.js";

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

interface ReadingLimits {
  /** Of the past. */
  readonly mostPages?: number;
  readonly mostQuestions?: number;
  /** The user's later messages, if it is read out of its turn. They may take it back. */
  readonly later?: readonly Line[];
  readonly turn?: Omit<TurnEnd, "results">;
}

const keyOf = ({ id }: Line): string => shortDigest(id, 16);

export const progressOf = ({ ledger }: Session, line: Line): ReadingProgress =>
  PROGRESS.get(ledger, keyOf(line)) ?? { part: 0 };

export const noteProgress = (session: Session, line: Line, progress: Partial<ReadingProgress>): Promise<unknown> =>
  session.note([PROGRESS.set(defined({ ...progressOf(session, line), ...progress }), keyOf(line))]);

async function applyVerdict(
  reader: Reader,
  { findings, replaced = [] }: Verdict,
  subject: Line,
  lines: readonly Line[],
  later: readonly Line[],
): Promise<Ruling[]> {
  const { session } = reader;
  if (findings.length + replaced.length === 0) return [];
  await session.user.sync();
  // What was only assumed may have been so from the very start.
  const isUnsaid = findings.some((finding) => finding.type === "change" && finding.was === "" && !finding.wasIn);
  const [first] = isUnsaid ? session.find({ limit: 1 }) : [];
  const start: Line[] = first ? [{ id: first.id, order: -1, role: "reply", text: "" }] : [];
  const rulings = await reader.apply(findings, "judge", [...start, ...lines]);
  const news = rulings.filter(({ commands, does }) => commands.length > 0 && does !== "doubts");
  // Later messages were read without this. One may lift a new rule, or take back a change in words that were not shown.
  const shown = news.some(({ does }) => does === "adds") ? [] : shownOfLater(later);
  const again = news.length > 0 ? lines.filter(({ role, order }) => role === "user" && order > subject.order) : [];
  const reason = "The user has been given a newer reply";
  await session.note([
    ...again.flatMap(({ id }) => (shown.some((line) => line.id === id) ? [] : session.marking(id, true))),
    ...replaced.map(({ id }): Command => ({ op: "retract", id, reason })),
  ]);
  return rulings;
}

/** It says whether the judge got to the end. With no subjects, the question is only about the turn's replies. */
export async function judgeReads(
  reader: Reader,
  subjects: readonly Line[],
  given: readonly Line[],
  limits: ReadingLimits,
): Promise<boolean> {
  const { mostPages, mostQuestions, turn, later = [] } = limits;
  const [session, hearing] = [reader.session, reader.hearing as Hearing];
  const [first = given[given.length - 1]] = subjects;
  const isMessage = first.role === "user";
  const parts = isMessage ? partsOf(first) : [[]];
  let { part, from, guessed = [] } = progressOf(session, first);
  let lines = given;
  for (let [asked, pages] = [0, 0]; part < parts.length; asked++) {
    const isLookingBack = from !== undefined;
    if (hearing.isDown || asked === mostQuestions || (isLookingBack && asked > 0 && pages++ === mostPages))
      return false;
    if (isLookingBack && lines === given) lines = sessionLines(session);
    const own = lines.filter(({ id }) => subjects.some((subject) => subject.id === id));
    const texts = isMessage
      ? parts[part].map(({ text }) => text)
      : own.map(({ call, text }) => `${JSON.stringify(call?.input)} ${text}`);
    const past = pastShown(session, own[0], texts.join(" "), lines, from);
    const question = isMessage
      ? messageQuestion(own[0], parts[part], past, later, session.userId !== undefined)
      : resultsQuestion({ ...(!isLookingBack && turn), results: own }, past);
    const verdict = await hearing.ask<Verdict>(question, quote(first.id));
    if (!verdict) return false;
    const rulings = await applyVerdict(reader, verdict, own[0], lines, later);
    if (subjects.length === 0) return true;
    guessed = guessed.filter((id) => !rulings.some((ruling) => ruling.id === id));
    from = verdict.needsMore ? past.next : undefined;
    if (from === undefined) part++;
    if (part < parts.length) await noteProgress(session, first, { part, from, guessed });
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
