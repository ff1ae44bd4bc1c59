import { isWithdrawn } from "../core/model/item.js";
import type { Scope } from "../core/model/scope.js";
import type { Command, Item, Ledger } from "../index.js";
import { type Corrected, carryOut, mergeRules } from "./corrections/correct.js";
import type { Dialogue } from "./corrections/dialogue.js";
import { dialogueOf, firstSeq, isOut, workIn } from "./corrections/recorded.js";
import { Standing } from "./inference/standing.js";
import { Instructions } from "./instructions.js";
import { Hearing, type Judge } from "./judge/judge.js";
import { type Question, questionOn, type Review } from "./judge/question.js";
import type { Verdict } from "./judge/verdict.js";
import type { Session } from "./session.js";

export interface UnderstandOptions {
  readonly judge?: Judge;
  readonly timeoutMs?: number;
  /** The message less the lines whose rules the caller has recorded itself. `rule:` lines are left out in any case. */
  readonly text?: string;
  /** Where its rules apply. The default is the session's scope, which also says which rules it can correct. */
  readonly heardScope?: Scope;
}

/** What a message of the user's turned out to hold. */
export interface Understood {
  /** The rules that were heard in it. */
  readonly rules: readonly Item[];
  /** The rules that it may correct. Each has a proposal, and a brief shows the later words beside it. */
  readonly questioned: readonly { readonly id: string; readonly proposal: string; readonly now: string }[];
  /** What the judge found it to correct. */
  readonly corrected: readonly Corrected[];
  /** For the person: where the judge failed. */
  readonly notes: readonly string[];
}

const RECENT_ITEMS = 200;

function reviewOf({ ledger }: Session, owns: (item: Item) => boolean): Review {
  const entries = ledger.status().review.filter(({ id }) => owns(ledger.get(id) as Item));
  const rules = [...new Set(entries.flatMap((entry) => entry.rules))].map((id) => {
    const { text, status } = ledger.get(id) as Item;
    if (isWithdrawn(status)) return { id, was: text };
    return { id, was: ledger.versions(id).at(-2)?.text ?? text, now: text };
  });
  return { rules, work: entries.map(({ id }) => workIn(ledger, ledger.get(id) as Item)) };
}

/** Takes work off the review list, where the judge was shown every change that put it there. */
function clearances(ledger: Ledger, { changed }: Question, { untouched, corrections }: Verdict): Command[] {
  const shown = new Set([...changed, ...corrections.flatMap((each) => ("rule" in each ? each.rule.id : []))]);
  const cleared = new Set(untouched.map(({ id }) => id));
  return (cleared.size > 0 ? ledger.status().review : [])
    .filter(({ id, rules }) => cleared.has(id) && rules.every((rule) => shown.has(rule)))
    .filter(({ id }) => !isOut(ledger.get(id) as Item))
    .map(({ id }) => ({
      op: "revise",
      id,
      underRules: true,
      reason: "The judge found that the change does not touch it",
    }));
}

/** The dialogue up to a message, whose words may be given less some lines. */
function upTo(dialogue: Dialogue, order: number, text: string): Dialogue {
  const turns = dialogue.turns.filter((turn) => turn.order <= order);
  return { ...dialogue, turns: turns.map((turn) => (turn.order === order ? { ...turn, text } : turn)) };
}

/**
 * Reads a message that `hear` has recorded. Its constraints become heard rules, word for word, and what it corrects is
 * revised or proposed. A judge is asked one question at most. Doing it again adds nothing.
 */
export async function understand(
  session: Session,
  user: Ledger,
  id: string,
  options: UnderstandOptions = {},
): Promise<Understood> {
  const { ledger, scope } = session;
  const message = ledger.get(id) as Item;
  const { judge, timeoutMs, text = message.text, heardScope = scope } = options;
  const hearing = new Hearing(judge, ledger, timeoutMs);
  const question =
    judge &&
    !isWithdrawn(message.status) &&
    questionOn(
      upTo(dialogueOf(session, RECENT_ITEMS), firstSeq(ledger, message), text),
      reviewOf(session, (item) => session.owns(item) || item.probe !== undefined),
    );
  const asked = ledger.seq;
  const verdict = question ? await hearing.verdict(question, id) : undefined;
  if (question) await user.sync();
  // A rule that changed while the judge was thinking is not the one that it was asked about.
  const isOvertaken = ledger.changesSince(asked).some(({ kind, what }) => kind === "instruction" && what.length > 0);
  const corrected: Corrected[] = [];
  for (const correction of verdict?.corrections ?? []) {
    if (!(isOvertaken && "rule" in correction)) corrected.push(await carryOut(session, user, correction));
  }
  const cleared = question && verdict && !isOvertaken ? clearances(ledger, question, verdict) : [];
  if (cleared.length > 0) await ledger.apply(cleared);

  await mergeRules(session, user);
  const standing = new Standing();
  for (const rule of session.rules()) {
    const { text, heard, provenance } = rule;
    standing.add({ id: rule.id, text, messageId: provenance.source, isFormal: !heard });
  }
  const commands = new Instructions(standing, { isLive: true })
    .statedIn({ text, source: id }, id, [], verdict)
    .filter((command) => command.op !== "record" || !ledger.get(command.id as string))
    .map((command) => (command.op === "record" ? { ...command, scope: heardScope } : command));
  if (commands.length > 0) await user.apply(commands);
  return {
    rules: commands.flatMap((command) => (command.op === "record" ? (ledger.get(command.id as string) ?? []) : [])),
    questioned: commands.flatMap((command) => {
      const revision = command.op === "propose" ? command.commands[0] : undefined;
      if (revision?.op !== "revise" || corrected.some((each) => each.id === revision.id)) return [];
      return { id: revision.id, proposal: (command as { id: string }).id, now: revision.text as string };
    }),
    corrected,
    notes: hearing.notes,
  };
}
