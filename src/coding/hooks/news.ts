// What has changed under the model since it was last told: files that it read, and rules.
import { isWithdrawn } from "../../core/model/item.js";
import { firstFew, literal, quote } from "../../core/model/wording.js";
import type { Brief } from "../../index.js";
import { fileSeen } from "../project/seen.js";
import { workNamed } from "../project/written.js";
import { listUnder, MOST_CONTEXT } from "./answer.js";
import type { HookSession } from "./session.js";
import { readAgain, waitingFor, waitingNote } from "./waiting.js";

const OWN_SCOPE = String.raw`(?:worktree|session|host) is (?:"(?:[^"\\]|\\.)*"|[^,\]\s]+)`;
const OWN_PART = new RegExp(`^([^\\]]*?)(?:, only where| and) ${OWN_SCOPE}(?: and ${OWN_SCOPE})*(?=[,\\]])`);
/** A brief's line for a rule. Every rule that a session is shown applies to it, to its host and in its worktree. */
export const withoutOwnScope = (line: string): string => line.replace(OWN_PART, "$1");

/** By id, the lines that a brief has for the rules. */
export function ruleLinesOf({ sections }: Brief): Map<string, string> {
  const entries = sections.find(({ name }) => name === "rules")?.entries;
  return new Map(entries?.map(({ id, line }) => [id as string, withoutOwnScope(line)]));
}

/** For recorded work that relied on a file. */
export function lookAgainAt({ ledger }: HookSession, ids: readonly string[]): string {
  const work = workNamed(ledger, ids);
  return work.length > 0 ? `A file has changed since it was last read. Look again at ${firstFew(work, 10)}.` : "";
}

/** What someone else has changed in the files that the session read, once. A file that was `justRead` is named only if work is under it. */
async function fileNews(session: HookSession, room: number, justRead: readonly string[]): Promise<string[]> {
  const { ledger, seen, probed, host } = session;
  const { untold } = seen;
  if (untold.length === 0 || room < 1000) return [];
  const waiting = waitingFor(session).filter(({ rule }) => untold.some(({ id }) => id === rule.id));
  const unread = untold.filter((file) => !justRead.includes(fileSeen(file)));
  const recorded = probed.known(unread.map(fileSeen)).flatMap(({ id }) => ledger.dependents(id));
  await seen.noteTold(untold);
  const short = [
    readAgain(unread.filter((file) => !waiting.some(({ rule }) => rule.id === file.id))),
    lookAgainAt(
      session,
      recorded.filter((id) => ledger.get(id)?.status === "reopened"),
    ),
  ];
  return [...short, await waitingNote(session, waiting, room - host.sizeOf(short.join("\n")))];
}

/** The rules that have changed since the model was shown them. Those that do not fit in `room` wait for the next time. */
export function ruleNews(session: HookSession, room: number): string {
  const { host, cursor } = session;
  const heading = "These rules have changed since you were shown them:";
  const changed = cursor.changedRules(session.reach);
  if (changed.length === 0 || room < 2 * heading.length) return "";
  const lines = ruleLinesOf(session.brief());
  for (const { id, text, heard, scope } of changed.filter(({ status }) => isWithdrawn(status))) {
    // Repeating a lifted rule invites obeying it. But the model knows one from a file or plain words only by its wording.
    const wording = heard || scope.worktree ? ` It said: ${quote(text)}` : "";
    lines.set(id, `- ${literal(id)} no longer applies.${wording}`);
  }
  const wanted = changed.flatMap(({ id }) => lines.get(id) ?? []);
  const text = listUnder(host, room - 1, heading, wanted);
  cursor.show(({ id }) => lines.has(id) && text.includes(lines.get(id) as string));
  return text;
}

/** The parts of a message, and after them the news, as room allows. `told` are the rules that those parts give already. */
export async function withNews(
  session: HookSession,
  given: readonly string[],
  justRead: readonly string[],
  told: readonly string[] = [],
): Promise<string[]> {
  const { host, cursor, written } = session;
  const parts = [...given];
  const room = (): number => MOST_CONTEXT - host.sizeOf(parts.join("\n")) - 2;
  parts.push(...(await fileNews(session, room() / 2, justRead)));
  const old = cursor.changedRules(session.reach).filter(({ version, status }) => version > 1 || isWithdrawn(status));
  cursor.show(({ id }) => told.includes(id));
  parts.push(ruleNews(session, room()));
  if (old.length === 0 || room() <= 500) return parts;
  const waiting = written.waiting().filter(({ rule }) => old.some(({ id }) => id === rule.id));
  return [...parts, await waitingNote(session, waiting, room())];
}
