// What a lookup returns, as it happens. A call and its result are one item, and a new answer replaces the last.
import { levelOf, type Pin } from "../../core/model/item.js";
import { maskCredentialsIn } from "../../core/platform/credentials.js";
import type { Command, Item } from "../../index.js";
import { isBookkeeping } from "../action.js";
import { isOpen, isOut } from "../findings/dialogue.js";
import { ITEMS_IN_VIEW, isAnswer, type LiveCall, lookupOf, type RunSession } from "../live.js";
import { fieldsOf } from "../loose.js";
import { isValue, lastNumber, numbered, shortDigest } from "../names.js";
import type { StepRecord } from "../recorder.js";
import type { Ending } from "../steps.js";
import { valuesInText } from "../text/values.js";

function observation(session: RunSession, id: string, call: LiveCall, ending: Ending): StepRecord {
  const asked = session.describe(id, call);
  const item = session.recorder().resultOf(id, call, ending);
  const reliesOn = [...asked.reliesOn, ...(call.handoffs ?? [])];
  const input = asked.input ?? asked.data.input;
  // Two lookups may differ in nothing but a credential.
  const isMasked = maskCredentialsIn(call.input) !== call.input;
  const data = { ...item.data, input, ...(isMasked && { inputDigest: shortDigest(call.input, 16) }) };
  // Outside a conversation, the judge reads only what effects return.
  const unread = session.names.isChat ? item.unread : undefined;
  return { ...item, data, reliesOn, unread, underRules: asked.underRules, scope: session.scope };
}

/** The same answer again. The tool has just said it, whatever became of the reasons for asking the first time. */
async function repeat({ ledger }: RunSession, item: Item, call: LiveCall): Promise<string> {
  const { id, status, authority } = item;
  const grounds = status === "reopened" ? { reliesOn: call.handoffs ?? [] } : {};
  if (isOpen(ledger, item) && authority === "tool")
    await ledger.revise(id, { ...grounds, underRules: true, authority, seen: call.seen });
  return id;
}

/**
 * Whether the session's own effects account for a new answer, as a booking does for fewer seats. With no judge to say,
 * they do unless some work has a value in whose place the answer now has another.
 */
function isOwnDoing(session: RunSession, old: Item, now: string): boolean {
  const work = session.find({ after: old.id }).filter((item) => item.underRules !== undefined);
  if (session.options.isJudged || !work.some(({ phase }) => phase === "done")) return false;
  const keysOf = (text: string): string[] => valuesInText(text, true).map(({ keys }) => keys[0]);
  const [before, after] = [keysOf(old.text), keysOf(now)];
  const lost = after.some((key) => !before.includes(key)) ? before.filter((key) => !after.includes(key)) : [];
  return !work.some(({ text, input }) =>
    keysOf(`${text} ${JSON.stringify(input ?? "")}`).some((key) => lost.includes(key)),
  );
}

/** Work was right on the answer that it had, so a newer one alone reopens nothing. It is listed instead. */
function carriedOver({ ledger }: RunSession, old: Item, id: string): Command[] {
  const inferred = { rule: "answer", evidence: "it was made on an earlier answer to this lookup" };
  return ledger
    .dependents(old.id)
    .map((each) => ledger.get(each) as Item)
    .filter((each) => each.underRules !== undefined && each.authority !== "user" && !isOut(each))
    .map((each) => ({ op: "infer", id: each.id, drop: [old.id], add: [{ id, version: 1, inferred }] }));
}

/** The latest answer to a lookup, and the id for its next. */
function answersTo(
  session: RunSession,
  call: LiveCall,
  { text, outcome }: Ending,
  lookup: string,
): { last?: Item; id: string } {
  const { ledger, names } = session;
  if (names.isChat && outcome === "done") {
    const answer = (number: number): string => names.answer(call.name, call.input, number);
    const count = lastNumber(ledger, answer);
    return { last: ledger.get(answer(count)), id: answer(count + 1) };
  }
  const idOf = (number: number): string => names.result(call.name, call.input, text, outcome === "failed", number);
  const alike = numbered(ledger, idOf);
  const isEarlier = (item: Item): boolean => isAnswer(item) && lookupOf(item) === lookup && !fieldsOf(item.data).failed;
  const latest = outcome === "done" ? session.items(ITEMS_IN_VIEW).findLast(isEarlier) : undefined;
  return { last: latest ?? alike.at(-1), id: idOf(alike.length + 1) };
}

/** Records what a call that changes nothing returned, and gives the item's id. */
export const recordLookup = (session: RunSession, call: LiveCall, ending: Ending): Promise<string> =>
  // The same lookup, running beside this one, may take the id.
  session.retrying("exists", () => recordNext(session, call, ending));

async function recordNext(session: RunSession, call: LiveCall, ending: Ending): Promise<string> {
  const { ledger } = session;
  const draft = observation(session, "answer", call, ending);
  const { last, id } = answersTo(session, call, ending, lookupOf(draft));
  const isSame = last?.text === draft.text && fieldsOf(last.data).digest === draft.data.digest;
  // A tool can bring back an answer that the agent had dropped, and not one that a person has ruled out.
  const wasDropped = last?.retraction?.actor.authority === "agent";
  // In a chat, what was made of a reopened answer must stay reopened.
  const isSpent = last?.status === "reopened" && session.names.isChat && ending.outcome === "done";
  if (last && (isSame || last.redacted) && !wasDropped && !isSpent) return repeat(session, last, call);

  const isHeld = last !== undefined && levelOf(last.status) > 0;
  // A correction that has been proposed must still reach what was made of this lookup.
  const kept = isHeld ? (last.supports.flat().filter((pin) => isValue(pin.id)) as Required<Pin>[]) : [];
  const reopened = ending.outcome === "done" ? session.find({ status: "reopened" }) : [];
  const spent = reopened.filter((item) => item.authority === "tool" && fieldsOf(item.data).tool === call.name);
  // What the user has ruled on is not a tool's to put out.
  const replaced = isHeld && last.authority === "tool" && ending.outcome === "done" ? [last] : [];
  const supersedes = [...replaced, ...spent].map((item) => item.id);
  const quiet = [...spent, ...replaced.filter((old) => isBookkeeping(call) || isOwnDoing(session, old, draft.text))];
  const reliesOn = [...draft.reliesOn, ...kept].filter((member) => !supersedes.includes(member.id));
  const commands = [
    { ...draft, id, reliesOn, supersedes },
    ...replaced.flatMap((old) => carriedOver(session, old, id)),
    ...quiet.map((old) => session.passingOver(old.id)),
  ];
  await ledger.apply(commands, { seen: call.seen });
  return id;
}
