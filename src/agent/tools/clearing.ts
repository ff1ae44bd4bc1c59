// The tools with which a chat's model explains, keeps or drops its own work.
import { refuse } from "../../core/model/errors.js";
import { JUDGED, levelOf } from "../../core/model/item.js";
import { firstFew, literal, quote } from "../../core/model/wording.js";
import type { Command, Item, Ledger } from "../../index.js";
import { callIn } from "../action.js";
import { behindOn, isOpen, isOut, isReadDoubt, sessionLines } from "../findings/dialogue.js";
import { latestTyped } from "../findings/quotation.js";
import { reasonFor } from "../findings/rules.js";
import { isAnswer } from "../live.js";
import { showsUndone } from "../outcome.js";
import type { Session } from "../session.js";
import { asShown } from "../shown.js";
import { excerpt } from "../text/excerpt.js";
import { asWritten } from "../text/wording.js";
import { isReadAsUndone, mayUndo, tidyAfter, undoneBy } from "../undo.js";
import type { ToolContext } from "./pointing.js";
import type { InputOf } from "./table.js";

const MOST_EXPLAINED = 12;
const LONGEST_TEXT = 300;

const firstSeq = (ledger: Ledger, { id }: Item): number => ledger.versions(id)[0].provenance.seq;

const chatsOf = (session: Session): Session[] => [session, ...session.otherChats()];

function visible({ session }: ToolContext, id: string): Item {
  const item = session.ledger.get(id);
  return item && session.sees(item) ? item : refuse("invalid", `There is no item ${quote(id)} in this conversation.`);
}

function own(chat: ToolContext, id: string): Item {
  const item = visible(chat, id);
  return (item.session === chat.session.name || chat.session.isUsers(item)) && item.authority !== "user"
    ? item
    : refuse("invalid", `${quote(id)} is not your own work.`);
}

/** A rule, words of the user's, or an answer that has been replaced. The model names one to deal with all its work. */
const isChange = ({ kind, underRules, status }: Item): boolean =>
  kind === "instruction" || (kind === "observation" && (underRules === undefined || status === "superseded"));

export function explainWork({ id }: InputOf<"ledger_why">, chat: ToolContext): string {
  const { ledger } = chat.session;
  const isSeen = (each: string): boolean => chat.session.sees(ledger.get(each) as Item);
  const entries = ledger.why(visible(chat, id).id).slice(0, MOST_EXPLAINED);
  const lines = entries
    .filter((entry) => isSeen(entry.id))
    .map(({ id, text, status, phase, stale, review }) => {
      const grounds = (ledger.grounds(id)[0] ?? [])
        .filter((each) => isSeen(each.id))
        .map(({ id, state, inferred }) => {
          const notes = [inferred?.evidence, state === "changed" && "it has changed since"].filter(Boolean);
          return `\n  ${state === "added" ? "goes against" : "relies on"} ${literal(id)}${notes.length > 0 ? `: ${notes.join("; ")}` : ""}`;
        });
      const listed = review
        ? `\n  was made before ${firstFew(review.filter(isSeen))} changed, and has not been checked`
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
async function settleByUser(
  chat: ToolContext,
  effect: Item,
  phase: "done" | "failed",
  reason: string,
): Promise<string> {
  const { session } = chat;
  if (!isReadDoubt(effect))
    refuse(
      "invalid",
      `${quote(effect.id)} may have happened. Ask the user to find out, and to run \`reliance settle\`.`,
    );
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
  if (visible(chat, id).phase === "in-doubt") return settleByUser(chat, own(chat, id), "done", reason);
  if (!isChange(visible(chat, id))) {
    await ledger.apply([reaffirmation(session, own(chat, id), reason)], { seen });
    return `Reaffirmed ${quote(id)}.`;
  }
  const chats = chatsOf(session).filter((each) => behindOn(each, id).length > 0);
  const listed = chats.flatMap((each) => behindOn(each, id)).filter((work) => !isOut(ledger.get(work) as Item));
  if (listed.length === 0) return `Nothing is waiting to be looked at under ${quote(id)}.`;
  // The model may have brought the change about itself, since its brief.
  const isOwn = chatsOf(session).some(({ name }) => name === ledger.get(id)?.session);
  await ledger.apply(
    chats.map((each) => ({ ...each.passingOver(id), reason })),
    { seen: isOwn ? undefined : seen },
  );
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
  const effects = ledger.items({ kind: "effect", session: session.name });
  const alike = [...effects, ...(effect.session === session.name ? [] : [effect])].filter(
    (each) => callIn(each).name === tool,
  );
  const undoing = effects.findLast((later) => {
    if (later.phase !== "done" || later.compensates !== undefined || firstSeq(ledger, later) <= since) return false;
    const call = callIn(later);
    return (
      call.name !== tool &&
      [later.id, call.name].some((name) => asWritten(name, reason)) &&
      mayUndo(call, effect, undoOf?.(tool)) &&
      (undoneBy(call.input, alike) ?? effect).id === effect.id
    );
  });
  const [shown, call] = [asShown(ledger, effect), undoing && callIn(undoing)];
  if (undoing && call)
    return showsUndone(call, undoing.result) ?? isReadAsUndone(shown, call, asShown(ledger, undoing).result, hearing);
  // The other side may have undone it. Only a judge can tell that from a lookup.
  const lookup = ledger
    .items({ session: session.name, status: "valid", after: effect.id })
    .findLast((item) => isAnswer(item) && [item.id, callIn(item).name].some((name) => asWritten(name, reason)));
  return lookup !== undefined && isReadAsUndone(shown, callIn(lookup), lookup.text, hearing);
}

async function withdrawWork(chat: ToolContext, id: string, reason: string): Promise<string> {
  const { session } = chat;
  const { ledger } = session;
  const item = visible(chat, id);
  if (!isChange(item) && !isOpen(ledger, own(chat, id)))
    refuse("invalid", `${quote(id)} is ${item.status}. Only reopened or listed work can be withdrawn.`);
  const chats = chatsOf(session);
  const behind = new Set(chats.flatMap((each) => behindOn(each, id)));
  const work = isChange(item)
    ? chats
        .flatMap(({ name }) => ledger.items({ session: name, status: "reopened" }))
        .filter(
          (each) =>
            each.authority !== "user" && (behind.has(each.id) || ledger.why(each.id).some((cause) => cause.id === id)),
        )
    : [item];
  if (work.length === 0) return `Nothing is reopened because of ${quote(id)}.`;
  const passing = work.flatMap(({ id, kind, session: name }) =>
    kind === "observation" ? (chats.find((each) => each.name === name) ?? session).passingOver(id) : [],
  );
  await ledger.apply([...work.map(({ id }): Command => ({ op: "retract", id, reason })), ...passing]);
  return `Withdrew ${firstFew(work.map(({ id }) => id))}.`;
}

export async function dropWork({ id, reason }: InputOf<"ledger_withdraw">, chat: ToolContext): Promise<string> {
  if (visible(chat, id).kind !== "effect") return withdrawWork(chat, id, reason);
  const item = own(chat, id);
  if (item.phase === "in-doubt") return settleByUser(chat, item, "failed", reason);
  if (!item.stale && !chat.session.ledger.why(id)[0].review) refuse("invalid", `${quote(id)} is not stale.`);
  if (!(await isUndone(chat, item, reason))) {
    const undo = chat.undoOf?.(callIn(item).name) ?? "one of your tools";
    const otherwise = "If no result shows it undone, tell the user, and call ledger_reaffirm once they accept it.";
    refuse(
      "invalid",
      `${quote(id)} has happened. Undo it with ${undo} first, and name that tool in the reason. ${otherwise}`,
    );
  }
  await chat.session.ledger.settle(id, { phase: "compensated", reason });
  await tidyAfter(chat.session, item);
  return `${quote(id)} is now on record as undone.`;
}
