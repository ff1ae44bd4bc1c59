import * as z from "zod";
import { excerpt } from "../../agent/text/excerpt.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { literal, quote } from "../../core/model/wording.js";
import type { Item } from "../../index.js";
import { suggested } from "../invocation.js";
import type { Breach } from "../project/enforcement.js";
import { type HookAnswer, linesWithin } from "./answer.js";
import type { CallEvent } from "./event.js";
import type { Host } from "./hosts/host.js";
import type { HookSession } from "./session.js";

/** One reason to have the person asked before a call. */
export interface ReasonToAsk {
  /** What their leave would be for. */
  readonly about: string;
  readonly text: string;
}

/** By a session's cursor, what its calls were refused for, and how many prompts it had had then. */
const REFUSED = new BookmarkFamily("refused:", () => z.object({ about: z.array(z.string()), prompts: z.number() }));
const ALLOWING = /^allow(?:ed)?(?: it| this| that| once)?\s*(?:[.,!\n]|$)/i;

export function ofBreach({ rule, text, what }: Breach): ReasonToAsk {
  const said = `${literal(excerpt(text, 1000))} (${literal(rule)})`;
  return { about: rule, text: `This call ${literal(what).slice(1, -1)}, and the user's rule says: ${said}` };
}

export function ofRepeat({ id, title, provenance }: Item): ReasonToAsk {
  const when = `${provenance.time.slice(0, 16).replace("T", " ")} UTC`;
  return { about: id, text: `${quote(title)} was already done at ${when}, and nothing that it acts on has changed.` };
}

export const OF_AUTHORITY: ReasonToAsk = {
  about: "authority",
  text: "This call would delete, rewind or unhook the ledger, or act on it as the user. Only the user can allow that.",
};

export function howToSettle(ids: readonly string[]): string {
  const ways = ids.slice(-2).map((id) => `${suggested("settle", id, "done")} or ${suggested("settle", id, "failed")}`);
  return `To say what became of it, run ${ways.join("; and ")}.`;
}

export const doubtLines = ({ ledger }: HookSession, ids: readonly string[]): string[] =>
  ids.map((id) => `- ${quote((ledger.get(id) as Item).title)} (${literal(id)})`);

export function ofDoubt(session: HookSession, inDoubt: readonly string[]): ReasonToAsk {
  const text = [
    "An earlier irreversible call is in doubt. It began and has no sure outcome, so it may have happened:",
    linesWithin(session.host, 3000, doubtLines(session, inDoubt)),
    `Check that first. ${howToSettle(inDoubt)}`,
  ].join("\n");
  return { about: inDoubt.join(), text };
}

/** Whether the person's present prompt answers this question, which was put through the model, with "allow". */
export function isAllowed(session: HookSession, { about }: ReasonToAsk): boolean {
  const refused = REFUSED.get(session.ledger, session.names.cursor);
  if (!refused?.about.includes(about)) return false;
  const [reply, ...later] = session.prompts(session.promptCount - refused.prompts);
  return later.length === 0 && ALLOWING.test(reply?.text ?? "");
}

/** Nobody is asked about a command in a skill's text: it is only kept from running. */
export const canAsk = (host: Host, event: CallEvent): boolean => host.canAsk && event.hook_event_name === "PreToolUse";

export function stopCall(host: Host, event: CallEvent, texts: readonly string[]): HookAnswer {
  const permissionDecision = canAsk(host, event) ? "ask" : "deny";
  const permissionDecisionReason = linesWithin(host, 8000, texts);
  return { hookSpecificOutput: { hookEventName: event.hook_event_name, permissionDecision, permissionDecisionReason } };
}

/** A host that cannot ask would let the call through. There it is refused, and the model does the asking. */
export async function askPerson(
  session: HookSession,
  event: CallEvent,
  questions: readonly ReasonToAsk[],
): Promise<HookAnswer> {
  const { ledger, host, names, promptCount: prompts } = session;
  const texts = questions.map(({ text }) => text);
  if (!canAsk(host, event)) {
    const earlier = REFUSED.get(ledger, names.cursor);
    const about = [...(earlier?.prompts === prompts ? earlier.about : []), ...questions.map((each) => each.about)];
    await ledger.apply([REFUSED.set({ about: [...new Set(about)], prompts }, names.cursor)]);
    texts.push('Do not work around this. If the call is needed, ask the user: it goes through if they reply "allow".');
  }
  return stopCall(host, event, texts);
}
