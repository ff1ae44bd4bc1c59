// The model points out a correction over MCP. The person is to hear of it, and it is to outlive a compaction.

import { isWithdrawn } from "../../core/model/item.js";
import { quote } from "../../core/model/wording.js";
import type { Item, Ledger } from "../../index.js";
import { suggested } from "../invocation.js";
import { guardNote, guardsOf } from "../project/guards.js";
import type { ReportedRuling } from "../project/speaker.js";
import { isCorrectedWords } from "../project/written.js";
import type { HookSession } from "./session.js";

const MOST_RECALLED = 5;
const RECENT_PROMPTS = 500;

export const CORRECTED_HEADING = "## What the user has corrected";

const earlierWording = (ledger: Ledger, { id }: Item): string => ledger.versions(id).at(-2)?.text ?? "";

/** A line for the person on what a model or the plain reader made of their words. */
export function reportOn({ user, folder }: HookSession, { does, id, proposal }: ReportedRuling): string {
  const item = user.get(id) as Item;
  if (does === "adds" && proposal)
    return `The model found a ban in a rule file that the agent had changed. To guard it: ${suggested("approve", proposal)}`;
  const wording = `${quote(id)}, ${quote(item.text)}`;
  if (proposal) return `Your later words may change the rule ${wording}. If they do: ${suggested("approve", proposal)}`;
  if (does === "lifts")
    return `Lifted the rule ${wording}. ${item.retraction?.reason}. To put it back: ${suggested("confirm", id)}`;
  const taken = `Took ${quote(item.text)} as your correction of ${quote(earlierWording(user, item))}.`;
  if (item.kind !== "instruction") return taken;
  const checks = guardNote(guardsOf(user, item, folder));
  if (item.scope.worktree) return `${item.provenance.source} says ${quote(item.text)}.${checks}`;
  const span = item.scope.session ? "for this session" : "for all sessions";
  const what = does === "adds" ? `Kept ${quote(item.text)} as a rule ${span}.` : taken;
  const ways = [
    item.scope.session && `To keep it for good: ${suggested("confirm", id)}`,
    `To drop it: ${suggested("retract", id)}`,
  ];
  return `${what}${checks} ${ways.filter(Boolean).join(" ")}`;
}

/** The latest corrections in this session to words that were no rule, latest first. A summary may keep the old ones. */
export function correctedWords(session: HookSession): string[] {
  const { ledger } = session;
  return session
    .promptIds(RECENT_PROMPTS)
    .flatMap((id) => ledger.dependents(id).filter(isCorrectedWords))
    .map((id) => ledger.get(id) as Item)
    .filter(({ version, status }) => version > 1 && !isWithdrawn(status))
    .sort((a, b) => b.provenance.seq - a.provenance.seq)
    .slice(0, MOST_RECALLED)
    .map((words) => `- ${quote(words.text)}, in place of ${quote(earlierWording(ledger, words))}`);
}
