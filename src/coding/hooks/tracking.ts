// Whose change to a rule file is it? The person's, unless a call of the agent's has just ended, or has not been seen to.
import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { firstFew, quote } from "../../core/model/wording.js";
import { isModelsShell } from "../../core/platform/shell.js";
import type { Item } from "../../index.js";
import { isOurTool } from "../calls/tools.js";
import { bringsFiles } from "../calls/writers.js";
import { checkoutKey } from "../folder.js";
import { suggested } from "../invocation.js";
import { guardNote, guardsOf } from "../project/guards.js";
import { isOfMarkup, type RuleChange, type Tracked } from "../project/rule-files.js";
import { foldersWithRules, isRuleFile } from "../project/rule-sources.js";
import type { CodingCall } from "../session.js";
import type { HookEvent } from "./event.js";
import { loadedBy } from "./loading.js";
import { keyOfCall, mayChangeRules } from "./open-calls.js";
import type { HookSession } from "./session.js";
import { enterWorktree } from "./worktrees.js";

/** By checkout and call, the calls that may change a rule file, and that have not reported or go on in the background. */
const CHANGING_RULES = new BookmarkFamily("changing-rules:", () => z.enum(["unreported", "background"]));
const MOST_TOLD = 5;

/** If a call never reports, what it does to a rule file must still not pass as the person's. Says whether it may do anything. */
export async function trackBeforeCall({ ledger, folder, ruleFiles }: HookSession, call: CodingCall): Promise<boolean> {
  if (!mayChangeRules(call, ruleFiles.names)) return false;
  await ledger.apply([CHANGING_RULES.set("unreported", checkoutKey(folder) + keyOfCall(call))]);
  return true;
}

/** `changed` are the files that the call is known to have changed. */
export async function trackAfterCall(
  session: HookSession,
  call: CodingCall,
  changed: readonly string[],
  goesOn: boolean,
) {
  const { ledger, ruleFiles, folder } = session;
  const isOurs = (name: string): boolean => isRuleFile(name) || ruleFiles.names.includes(name);
  // An editing tool changes only the files that it names.
  const isHarmless = isOurTool(call) || (call.edits.length > 0 ? !changed.some(isOurs) : call.nature === "lookup");
  if (!isHarmless || changed.length > 0) await enterWorktree(session);
  const folders = bringsFiles(call) ? undefined : foldersWithRules(changed);
  const {
    applied = [],
    proposed,
    isFirst,
  }: Partial<Tracked> = isHarmless ? {} : await ruleFiles.track("agent", folders);
  const key = checkoutKey(folder) + keyOfCall(call);
  if (CHANGING_RULES.get(ledger, key)) await ledger.apply([CHANGING_RULES.set(goesOn ? "background" : null, key)]);
  const forPerson = report(session, { applied, proposed, isFirst, warnings: [] });
  return { forPerson, forModel: proposed ? pendingNote(session) : "" };
}

/** At a start or a prompt. Gives lines for the person. */
export async function trackRuleFiles(session: HookSession, event: HookEvent): Promise<string[]> {
  const { ledger, ruleFiles, folder, cursor } = session;
  const calls = [...CHANGING_RULES.all(ledger, checkoutKey(folder))];
  const tracked = await ruleFiles.track(calls.length > 0 || isModelsShell() ? "agent" : "user");
  const isStartup = event.hook_event_name === "SessionStart" && event.source === "startup";
  const over = calls.filter(([, state]) => state === "unreported" || tracked.proposed || isStartup);
  if (over.length > 0) await ledger.apply(over.map(([key]) => CHANGING_RULES.set(null, key)));
  const [isLoaded, markup] = [loadedBy(session, event), tracked.applied.filter(isOfMarkup).map(({ id }) => id)];
  const isKnown = (rule: Item): boolean =>
    tracked.isFirst === true && (isLoaded(rule) || rule.scope.folder !== undefined);
  if (tracked.applied.length > 0) cursor.show((rule) => isKnown(rule) || markup.includes(rule.id));
  // One line in the middle of a long run is easily missed.
  return report(session, isStartup ? { ...tracked, proposed: ruleFiles.pending } : tracked);
}

function inWords({ user }: HookSession, changes: readonly RuleChange[]): string {
  const describe = ({ op, id, text = user.get(id)?.text ?? "" }: RuleChange): string =>
    `${op === "retract" ? "drops" : op === "revise" ? `rewords ${id} as` : "adds"} ${quote(text)}`;
  const more = changes.length > MOST_TOLD ? ` and ${changes.length - MOST_TOLD} more` : "";
  return `A change to the rule files ${changes.slice(0, MOST_TOLD).map(describe).join(", ")}${more}.`;
}

/** For the model, which would otherwise find the files saying one thing and the ledger another, with no reason given. */
export function pendingNote(session: HookSession): string {
  const { pending } = session.ruleFiles;
  if (!pending) return "";
  return `${inWords(session, pending.commands)} It came with an agent's edit or command, so the rules stay as they were until the user runs ${suggested("approve", pending.id)}. If it bears on your work, ask the user.`;
}

function report(session: HookSession, { applied: all, proposed, warnings, isFirst }: Tracked): string[] {
  const { user, folder } = session;
  const applied = all.filter((change) => !isOfMarkup(change));
  const rules = applied.flatMap(({ op, id }) => (op !== "retract" && user.get(id)) || []);
  const checks = guardNote(rules.flatMap((rule) => guardsOf(user, rule, folder)));
  const files = firstFew([...new Set(applied.flatMap(({ source }) => source ?? []))]);
  const taken = isFirst
    ? `Tracking ${applied.length} ${applied.length === 1 ? "rule" : "rules"} from ${files}.`
    : inWords(session, applied);
  const proposal =
    proposed &&
    `${inWords(session, proposed.commands)} It came with the agent's edit or command, so the rules stay as they were unless you run ${suggested("approve", proposed.id)}. To turn it down: ${suggested("decline", proposed.id)}`;
  return [...warnings, ...(applied.length > 0 ? [taken + checks] : []), ...(proposal ? [proposal] : [])];
}
