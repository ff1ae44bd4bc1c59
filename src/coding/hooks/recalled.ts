// After a compaction the user's prompts and corrections come back word for word. That needs no understanding, in any language.
import { unlabelled } from "../../agent/findings/quotation.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { isWithdrawn } from "../../core/model/item.js";
import { literal, quote } from "../../core/model/wording.js";
import type { Item } from "../../index.js";
import { suggested } from "../invocation.js";
import { isCorrectedWords } from "../project/written.js";
import type { HookSession } from "./session.js";

const MOST_PROMPTS = 500;
const MOST_CORRECTIONS = 5;
const SHORT_PROMPT = 400;
const PROMPTS_HEADING = "## What the user has typed in this session, word for word, latest first (later words win)";

/** The session's prompts, newest first as room allows. One that would crowd out those before it is cut in the middle. */
export function promptsWithin(session: HookSession, room: number): string {
  const { host } = session;
  // A `rule:` line is given with the rules, as it stands now.
  const withoutRules = (text: string): string =>
    text.replace(/^.+\r?\n?/gm, (line) => (unlabelled(line) === line ? line : ""));
  const lines = session
    .prompts(MOST_PROMPTS)
    .filter(({ status }) => status === "valid")
    .map(({ id, text }) => ({ id, text: withoutRules(text).trim() }))
    .filter(({ text }) => text !== "")
    .reverse();
  const rest = (count: number): string =>
    `… and ${count} earlier. ${suggested("items", "--prefix", session.names.prompt(1).slice(0, -1))} lists them.`;
  const kept: string[] = [];
  let left = room - host.sizeOf(PROMPTS_HEADING + rest(MOST_PROMPTS)) - 4;
  for (const [at, { id, text }] of lines.entries()) {
    const earlier = lines
      .slice(at + 1, at + 30)
      .reduce((sum, each) => sum + Math.min(each.text.length, SHORT_PROMPT) + 8, 0);
    const share = text.length <= SHORT_PROMPT ? left : left - Math.min(earlier, left / 2);
    const cut = (length: number): string => `- ${literal(excerpt(text, length))} (cut: ${suggested("get", id)})`;
    const line = [`- ${literal(text)}`, cut(share * 0.6), cut(SHORT_PROMPT)].find((each) => host.sizeOf(each) < share);
    if (!line) break;
    kept.push(line);
    left -= host.sizeOf(line) + 1;
  }
  const missing = lines.length - kept.length + Math.max(0, session.promptCount - MOST_PROMPTS);
  return kept.length > 0 ? [PROMPTS_HEADING, ...kept, ...(missing > 0 ? [rest(missing)] : [])].join("\n") : "";
}

/** The latest corrections in this session to words that were no rule, latest first. A summary may keep the old ones. */
export function correctedWords(session: HookSession): string[] {
  const { ledger } = session;
  return session
    .promptIds(MOST_PROMPTS)
    .flatMap((id) => ledger.dependents(id).filter(isCorrectedWords))
    .map((id) => ledger.get(id) as Item)
    .filter(({ version, status }) => version > 1 && !isWithdrawn(status))
    .sort((a, b) => b.provenance.seq - a.provenance.seq)
    .slice(0, MOST_CORRECTIONS)
    .map(({ id, text }) => `- ${quote(text)}, in place of ${quote(ledger.versions(id).at(-2)?.text ?? "")}`);
}
