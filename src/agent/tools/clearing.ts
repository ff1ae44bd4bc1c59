// The tools with which a chat's model explains, keeps or drops its own work.
import { refuse } from "../../core/model/errors.js";
import { JUDGED, levelOf } from "../../core/model/item.js";
import { firstFew, literal, quote } from "../../core/model/wording.js";
import type { Command, Item, Ledger } from "../../index.js";
import { callIn, type ToolCall } from "../action.js";
import { behindOn, isOpen, isOut, isReadDoubt, sessionLines } from "../findings/dialogue.js";
import { latestTyped } from "../findings/quotation.js";
import { reasonFor } from "../findings/rules.js";
import { undoingQuestion } from "../judge/results.js";
import { isAnswer } from "../live.js";
import { showsUndone } from "../outcome.js";
import type { Session } from "../session.js";
import { asShown } from "../shown.js";
import { excerpt } from "../text/excerpt.js";
import { asWritten } from "../text/wording.js";
import { mayUndo, tidyAfter, undoneBy } from "../undo.js";
import type { ToolContext } from "./pointing.js";
import type { InputOf } from "./table.js";

const MOST_EXPLAINED = 12;
const LONGEST_TEXT = 300;

const firstSeq = (ledger: Ledger, { id }: Item): number => ledger.versions(id)[0].provenance.seq;

function visible(session: Session, id: string): Item {
  const item = session.ledger.get(id);
  return item && session.sees(item) ? item : refuse("invalid", `There is no item ${quote(id)} in this conversation.`);
}

function own(session: Session, item: Item): Item {
  return (item.session === session.name || session.isUsers(item)) && item.authority !== "user"
    ? item
    : refuse("invalid", `${quote(item.id)} is not your own work.`);
}

/** A rule, words of the user's, or an answer that has been replaced. The model names one to deal with all its work. */
const isChange = ({ kind, underRules, status }: Item): boolean =>
  kind === "instruction" || (kind === "observation" && (underRules === undefined || status === "superseded"));

export function explainWork({ id }: InputOf<"ledger_why">, { session }: ToolContext): string {
  const { ledger } = session;
  const isVisible = (each: string): boolean => session.sees(ledger.get(each) as Item);
  const entries = ledger.why(visible(session, id).id).slice(0, MOST_EXPLAINED);
  const lines = entries
    .filter((entry) => isVisible(entry.id))
    .map(({ id, text, status, phase, stale, review }) => {
      const grounds = (ledger.grounds(id)[0] ?? [])
        .filter((each) => isVisible(each.id))
        .map(({ id, state, inferred }) => {
          const notes = [inferred?.evidence, state === "changed" && "it has changed since"].filter(Boolean);
          return `\n  ${state === "added" ? "goes against" : "relies on"} ${literal(id)}${notes.length > 0 ? `: ${notes.join("; ")}` : ""}`;
        });
      const listed = review
        ? `\n  was made before ${firstFew(review.filter(isVisible))} changed, and has not been checked`
        : "";
      return `${literal(id)} is ${stale ? "stale" : (phase ?? status)}: ${literal(excerpt(text, LONGEST_TEXT))}${grounds.join("")}${listed}`;
    });
  return lines.join("\n");
}

/** The model vouches for the work as things now are, so it leaves behind the grounds that have fallen. */
function reaffirmation({ ledger }: Session, item: Item, reason: string): Command {
  const holding = item.supports[0]?.filter(
    ({ id, inferred }) => inferred?.rule !== JUDGED && levelOf((ledger.get(id) as Item).status) > 0,
  );
  const reliesOn = [
    ...(holding ?? []).map(({ id, inferred }) => ({ id, inferred })),
    ...(item.selections ?? []).filter((each) => "all" in each),
  ];
  return { op: "reaffirm", id: item.id, reliesOn, reason, authority: item.authority };
}

/** A tool's words left an effect in doubt, and the user has since said what came of it. The model only points at that. */
async function settleByUser(session: Session, effect: Item, phase: "done" | "failed", reason: string): Promise<string> {
  const problem = `${quote(effect.id)} may have happened. Ask the user to find out, and to run \`reliance settle\`.`;
  if (!isReadDoubt(effect)) refuse("invalid", problem);
  const lines = sessionLines(session);
  const since = lines.slice(lines.findIndex(({ id }) => id === effect.id) + 1);
  const { sentences, line } = latestTyped(reason, since, "model");
  const { reopened } = await session.write([
    { op: "settle", id: effect.id, phase, reason: reasonFor(sentences), source: line.id },
  ]);
  const left = reopened.length > 0 ? ` Reaffirm or withdraw what you made of it: ${firstFew(reopened)}.` : "";
  return `${quote(effect.id)} is now on record as ${phase}.${left}`;
}

export async function keepWork({ id, reason }: InputOf<"ledger_reaffirm">, chat: ToolContext): Promise<string> {
  const { session, seen } = chat;
  const { ledger } = session;
  const item = visible(session, id);
  if (item.phase === "in-doubt") return settleByUser(session, own(session, item), "done", reason);
  if (!isChange(item)) {
    await ledger.apply([reaffirmation(session, own(session, item), reason)], { seen });
    return `Reaffirmed ${quote(id)}.`;
  }
  const chats = session.allChats().filter((each) => behindOn(each, id).length > 0);
  const listed = chats.flatMap((each) => behindOn(each, id)).filter((work) => !isOut(ledger.get(work) as Item));
  if (listed.length === 0) return `Nothing is waiting to be looked at under ${quote(id)}.`;
  // The model may have brought the change about itself, since its brief.
  const isOwn = session.allChats().some(({ name }) => name === ledger.get(id)?.session);
  const commands = chats.map((each) => ({ ...each.passingOver(id), reason }));
  await ledger.apply(commands, { seen: isOwn ? undefined : seen });
  return `Reaffirmed ${firstFew(listed)}.`;
}

/** When the user or anyone else first took away one of an effect's grounds. A correction dates from its message. */
function outdatedAt(ledger: Ledger, effect: Item): number {
  const moments = ledger.why(effect.id).flatMap(({ because }) =>
    because.flat().flatMap(({ id, state }) => {
      const ground = ledger.get(id) as Item;
      const change =
        ground.retraction ?? ground.disputes?.[0] ?? ((state === "changed" || state === "added") && ground.provenance);
      return change ? (ledger.get(change.source ?? "")?.provenance ?? change).seq : [];
    }),
  );
  return Math.max(firstSeq(ledger, effect), moments.length > 0 ? moments.reduce((a, b) => Math.min(a, b)) : 0);
}

/** Saying that something was undone does not undo it, so `reason` must name a call whose result shows that it did. */
async function isUndone({ session, undoOf, hearing }: ToolContext, effect: Item, reason: string): Promise<boolean> {
  const { ledger } = session;
  const [since, tool] = [outdatedAt(ledger, effect), callIn(effect).name];
  const effects = session.find({ kind: "effect" });
  const alike = [...effects, ...(effect.session === session.name ? [] : [effect])].filter(
    (each) => callIn(each).name === tool,
  );
  const isNamed = (item: Item): boolean => [item.id, callIn(item).name].some((name) => asWritten(name, reason));
  const undoing = effects.findLast((later) => {
    if (later.phase !== "done" || later.compensates !== undefined || firstSeq(ledger, later) <= since) return false;
    const call = callIn(later);
    if (call.name === tool || !isNamed(later) || !mayUndo(call, effect, undoOf?.(tool))) return false;
    return (undoneBy(call.input, alike) ?? effect).id === effect.id;
  });
  const isReadSo = async (call: ToolCall, result: unknown): Promise<boolean> =>
    (await hearing?.ask(undoingQuestion(asShown(ledger, effect), call, result), call.name)) === true;
  if (undoing)
    return showsUndone(callIn(undoing), undoing.result) ?? isReadSo(callIn(undoing), asShown(ledger, undoing).result);
  // The other side may have undone it. Only a judge can tell that from a lookup.
  const lookup = session
    .find({ status: "valid", after: effect.id })
    .findLast((item) => isAnswer(item) && isNamed(item));
  return lookup !== undefined && isReadSo(callIn(lookup), lookup.text);
}

async function withdrawWork(session: Session, item: Item, reason: string): Promise<string> {
  const [{ ledger }, { id }] = [session, item];
  if (!isChange(item) && !isOpen(ledger, own(session, item)))
    refuse("invalid", `${quote(id)} is ${item.status}. Only reopened or listed work can be withdrawn.`);
  const chats = session.allChats();
  const behind = new Set(chats.flatMap((each) => behindOn(each, id)));
  const fellWithIt = (each: Item): boolean =>
    each.authority !== "user" && (behind.has(each.id) || ledger.why(each.id).some((cause) => cause.id === id));
  const work = isChange(item) ? chats.flatMap((each) => each.find({ status: "reopened" })).filter(fellWithIt) : [item];
  if (work.length === 0) return `Nothing is reopened because of ${quote(id)}.`;
  const passing = work.flatMap(({ id, kind, session: name }) =>
    kind === "observation" ? (chats.find((each) => each.name === name) ?? session).passingOver(id) : [],
  );
  await ledger.apply([...work.map(({ id }): Command => ({ op: "retract", id, reason })), ...passing]);
  return `Withdrew ${firstFew(work.map(({ id }) => id))}.`;
}

export async function dropWork({ id, reason }: InputOf<"ledger_withdraw">, chat: ToolContext): Promise<string> {
  const { session, undoOf } = chat;
  const item = visible(session, id);
  if (item.kind !== "effect") return withdrawWork(session, item, reason);
  if (own(session, item).phase === "in-doubt") return settleByUser(session, item, "failed", reason);
  if (!item.stale && !session.ledger.why(id)[0].review) refuse("invalid", `${quote(id)} is not stale.`);
  if (!(await isUndone(chat, item, reason))) {
    const undo = `Undo it with ${undoOf?.(callIn(item).name) ?? "one of your tools"} first, and name that tool in the reason.`;
    const otherwise = "If no result shows it undone, tell the user, and call ledger_reaffirm once they accept it.";
    refuse("invalid", `${quote(id)} has happened. ${undo} ${otherwise}`);
  }
  await session.ledger.settle(id, { phase: "compensated", reason });
  await tidyAfter(session, item);
  return `${quote(id)} is now on record as undone.`;
}
