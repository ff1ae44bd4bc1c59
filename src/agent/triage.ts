// The judge looks at each entry of the review list, oldest first, with what it has already found affected.
import { hasCode } from "../core/model/errors.js";
import { JUDGED } from "../core/model/item.js";
import type { Behind, Command, Item } from "../index.js";
import { isOut, type Line, sessionLines } from "./findings/dialogue.js";
import { type Hearing, LONGEST_PROMPT } from "./judge/judge.js";
import { fitting, said, shown, sizeOf } from "./judge/record.js";
import {
  type AffectedWork,
  type ChangeUnderWork,
  changeLines,
  entriesOf,
  type ReviewLine,
  reviewQuestion,
} from "./judge/review.js";
import { isSeen } from "./names.js";
import type { Session } from "./session.js";

/** How many questions the user is kept waiting for after a change. */
const MOST_QUESTIONS = 8;
const MOST_CHANGES = 6;
const ROOM_FOR_AFFECTED = 4000;
const MOST_WITHDRAWN = 5;
const ROOM_FOR_TASK = 1500;

const textOfLine = ({ text }: ReviewLine): string => text;

const membersOf = ({ supports, selections = [] }: Item) => [
  ...supports.flat(),
  ...selections.flatMap((each) => ("unless" in each ? { id: each.unless, inferred: each.inferred } : [])),
];

/** One pass over the work that is behind on some changes. */
class TriagePass {
  readonly #session: Session;
  readonly #changes: ReadonlyMap<string, ChangeUnderWork>;
  readonly #seen: number;
  readonly #lines: Line[];
  readonly #lineOf: ReadonlyMap<string, Line>;
  readonly #work: Behind[];

  constructor(session: Session, behind: readonly Behind[]) {
    const changes = new Map(behind[0].changes.map((change) => [change.id, change]));
    for (const change of behind.flatMap((each) => each.changes)) {
      if (changes.size < MOST_CHANGES && !changes.has(change.id)) changes.set(change.id, change);
    }
    this.#session = session;
    this.#changes = changes;
    this.#seen = session.ledger.seq;
    this.#lines = sessionLines(session);
    this.#lineOf = new Map(this.#lines.map((line) => [line.id, line]));
    // Declared work is cleared of all its changes at once, so the judge must have seen them all.
    const isShown = ({ id }: ChangeUnderWork): boolean => changes.has(id);
    this.#work = behind.filter((each) =>
      this.#isDeclared(each.id) ? each.changes.every(isShown) : each.changes.some(isShown),
    );
  }

  /** Asks about as much of the work as fits one question, and writes what follows. If the judge fails, nothing does. */
  async step(hearing: Hearing): Promise<void> {
    const changes = changeLines(this.#session.ledger, [...this.#changes.values()]);
    const latestFirst = [...this.#withdrawn(), ...this.#affectedAlready()].reverse();
    const earlier = fitting(latestFirst, ROOM_FOR_AFFECTED, textOfLine).reverse();
    const room = LONGEST_PROMPT - ROOM_FOR_TASK - sizeOf([...changes, ...earlier].map(textOfLine));
    const { batch, entries } = this.#batch(room);
    const found: AffectedWork[] = [];
    // Only a single piece of work that is longer than a prompt takes more than one.
    for (let left = entries; left.length > 0; ) {
      const page = fitting(left, room, textOfLine);
      const answer = await hearing.ask(reviewQuestion(changes, earlier, page), "the review list");
      if (!answer) return;
      found.push(...answer);
      left = left.slice(page.length);
    }
    const affected = new Set(found.map(({ work }) => work));
    const cleared = [...new Set(entries.flatMap(({ work }) => (work === undefined || affected.has(work) ? [] : work)))];
    const edges = batch.flatMap((work) => this.#edgesOf(work, found));
    const commands = [...edges, ...this.#overruling(cleared, edges), ...this.#clearing(batch, cleared)];
    await this.#session.note(commands, this.#seen);
    hearing.triaged.affected.push(...affected);
    hearing.triaged.cleared.push(...cleared);
  }

  #item(id: string): Item {
    return this.#session.ledger.get(id) as Item;
  }

  #isDeclared(id: string): boolean {
    return this.#item(id).underRules === undefined;
  }

  /** Whether an item has fallen because of one of the changes. */
  #hasFallen(id: string): boolean {
    return isOut(this.#item(id)) && this.#session.ledger.why(id).some((each) => this.#changes.has(each.id));
  }

  /** A declared edge is never overruled, and an edge of the judge's has been paid for. */
  #isDecided({ id, changes }: Behind): boolean {
    const item = this.#item(id);
    const firm = membersOf(item).filter(({ inferred }) => !inferred || inferred.rule === JUDGED);
    return (
      isOut(item) && changes.every((change) => !this.#changes.has(change.id) || firm.some(({ id }) => id === change.id))
    );
  }

  /** A reply that took the place of another may say only "the rest stays", so what that refers to is shown too. */
  #withdrawn(): ReviewLine[] {
    const replies = this.#session.find({
      kind: "artifact",
      status: "retracted",
      newestFirst: true,
      limit: MOST_WITHDRAWN,
    });
    const lead = "withdrawn, but a later W may keep a part of it";
    return replies.toReversed().flatMap(({ text }) => (text ? { text: `${lead}: ${said(text, 600)}` } : []));
  }

  #affectedAlready(): ReviewLine[] {
    const open = new Set(this.#work.flatMap((work) => (this.#isDecided(work) ? [] : work.id)));
    const fallen = this.#lines.filter(({ id, isQuestioned }) => isQuestioned && !open.has(id) && this.#hasFallen(id));
    return fallen.map((line) => ({ work: line.id, text: shown(line, 400, 400) }));
  }

  /** The oldest work that fits, each piece after the message that asked for it. */
  #batch(room: number): { batch: Behind[]; entries: ReviewLine[] } {
    const [batch, entries]: [Behind[], ReviewLine[]] = [[], []];
    const requests = this.#lines.filter(({ role }) => role === "user");
    let [left, lastRequest]: [number, Line?] = [room];
    for (const work of this.#work) {
      const line = this.#lineOf.get(work.id);
      const request = line && requests.findLast(({ order }) => order < line.order);
      const asking = request && request !== lastRequest ? [{ text: shown(request, 200) }] : [];
      const own = this.#isDecided(work) ? [] : [...asking, ...entriesOf(this.#item(work.id), line)];
      left -= sizeOf(own.map(textOfLine));
      if (left < 0 && entries.length > 0) break;
      if (own.length > 0) lastRequest = request;
      batch.push(work);
      entries.push(...own);
    }
    return { batch, entries };
  }

  #edgesOf({ id, changes }: Behind, found: readonly AffectedWork[]): Command[] {
    const passesItOn = (work: string): boolean =>
      this.#item(work).kind !== "effect" && (this.#hasFallen(work) || found.some((each) => each.work === work));
    const isEarlier = (work: string): boolean =>
      (this.#lineOf.get(work)?.order ?? 0) < (this.#lineOf.get(id)?.order ?? 0);
    const add = found.flatMap(({ work, change, through, reason }) => {
      if (work !== id) return [];
      const inferred = { rule: JUDGED, evidence: reason };
      // Repair stops at an effect, so a chain cannot run through one.
      if (through !== undefined && isEarlier(through) && passesItOn(through)) return { id: through, inferred };
      const own = changes.find((each) => each.id === change);
      // The work was made after that change, and the judge still finds that it goes by the old state.
      const { id: member, had } = own ?? (this.#changes.get(change) as ChangeUnderWork);
      return had === undefined ? { unless: member, inferred } : { id: member, version: had, inferred };
    });
    return add.length > 0 ? [{ op: "infer", id, add, ifSeq: this.#seen }] : [];
  }

  /** Takes from unaffected work the inferred edges by which these changes bring it down. */
  #overruling(cleared: readonly string[], edges: readonly Command[]): Command[] {
    const falling = new Set(edges.length > 0 ? this.#session.user.whatIf(edges).reopened : []);
    const isDown = (id: string): boolean =>
      this.#changes.has(id) || falling.has(id) || (this.#item(id).kind !== "effect" && this.#hasFallen(id));
    return cleared.flatMap((id): Command[] => {
      const guesses = this.#item(id)
        .supports.flat()
        .filter(({ inferred }) => inferred && inferred.rule !== JUDGED);
      const drop = guesses.flatMap((pin) => (isDown(pin.id) ? pin.id : []));
      return drop.length > 0 ? [{ op: "infer", id, drop, ifSeq: this.#seen }] : [];
    });
  }

  #clearing(batch: readonly Behind[], cleared: readonly string[]): Command[] {
    const reason = "The judge found that the change does not touch it";
    const upTo = batch.findLast(({ id }) => !this.#isDeclared(id))?.id;
    const session = this.#session.name || undefined;
    const declared = cleared.map((id) => this.#item(id)).filter(({ id }) => this.#isDeclared(id));
    const passed = upTo === undefined ? [] : [...this.#changes.keys()];
    return [
      ...declared.map(({ id, authority }): Command => ({ op: "reaffirm", id, authority, reason, ifSeq: this.#seen })),
      ...passed.map((id): Command => ({ op: "triage", id, session, upTo })),
    ];
  }
}

/** The session's work that a judge can decide on. */
export function behindIn({ ledger, name }: Session): readonly Behind[] {
  // No judge can tell what a change means whose content is not on record.
  const canJudge = ({ id }: ChangeUnderWork): boolean => !isSeen(id);
  if (name) {
    const behind = ledger
      .behind({ session: name })
      .map(({ id, changes }) => ({ id, changes: changes.filter(canJudge) }));
    return behind.filter(({ changes }) => changes.length > 0);
  }
  return ledger.behind().filter(({ id }) => {
    const item = ledger.get(id) as Item;
    return item.session === undefined && (item.underRules !== undefined || !isOut(item));
  });
}

/** Lists a session's work under the formal rules that have come since, which only a judge can tell the meaning of. */
export async function openNewRules(session: Session): Promise<void> {
  const rules = session.rules().filter(({ heard, force }) => !heard && force !== "may");
  const commands = rules.map(({ id }): Command => ({ op: "triage", id, session: session.name || undefined }));
  if (commands.length > 0 && session.user.whatIf(commands).seq > session.ledger.seq) await session.note(commands);
}

/** Triages a session, and then its user's other chats. What is left after `mostQuestions`, or a failure, stays listed. */
export async function triageChats(first: Session, hearing?: Hearing, mostQuestions = MOST_QUESTIONS): Promise<void> {
  if (!hearing) return;
  const sessions = [first, ...first.otherChats().reverse()];
  for (let [at, asked] = [0, 0]; at < sessions.length && asked < mostQuestions && !hearing.isDown; ) {
    const session = sessions[at];
    const [behind, { seq }] = [behindIn(session), session.ledger];
    if (behind.length > 0) asked++;
    try {
      if (behind.length > 0) await new TriagePass(session, behind).step(hearing);
    } catch (error) {
      // With a conflict, something changed while the judge was thinking, and the next pass has it as it is.
      if (!hasCode(error, "conflict") && !hasCode(error, "authority")) throw error;
      if (hasCode(error, "authority")) hearing.notes.push(`The judge's findings were not written. ${error.message}`);
    }
    if (session.ledger.seq === seq) at++;
  }
}
