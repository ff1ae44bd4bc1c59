// Whose change to a rule file is it? The person's, unless a call of the agent's has just ended, or may still be running.
import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { firstFew, quote } from "../../core/model/wording.js";
import { isModelsShell } from "../../core/platform/shell.js";
import type { Item } from "../../index.js";
import { isOurTool } from "../calls/tools.js";
import { bringsFiles } from "../calls/writers.js";
import { checkoutKey } from "../folder.js";
import { suggested } from "../invocation.js";
import { guardNote } from "../project/guards.js";
import type { RuleChange } from "../project/rule-changes.js";
import { CHANGING_RULES, isOfMarkup, LAST_LOOKS, type Tracked } from "../project/rule-files.js";
import { areRuleFilesAsRead, foldersWithRules, isRuleFile } from "../project/rule-sources.js";
import type { CodingCall } from "../session.js";
import { filesRuled } from "./call.js";
import type { HookEvent } from "./event.js";
import { loadedBy } from "./loading.js";
import { isProgramRunning, keyOfCall, mayChangeRules, noteBeginning } from "./open-calls.js";
import type { HookSession } from "./session.js";
import { enterWorktree } from "./worktrees.js";

/** By session, the checkouts in which its calls may have written since a prompt. From one, a command can reach the others. */
const WORKED_IN = new BookmarkFamily("worked-in:", () =>
  z.object({ promptCount: z.number(), checkouts: z.array(z.string()) }),
);
const MOST_TOLD = 5;

function checkoutsOfTurn({ ledger, name, promptCount }: HookSession): string[] {
  const worked = WORKED_IN.get(ledger, name);
  return worked?.promptCount === promptCount ? worked.checkouts : [];
}

async function noteWorkedIn(session: HookSession): Promise<void> {
  const { ledger, name, promptCount, folder } = session;
  const [own, earlier] = [checkoutKey(folder), checkoutsOfTurn(session)];
  if (!earlier.includes(own) && [...LAST_LOOKS.all(ledger).keys()].some((key) => key !== own))
    await ledger.apply([WORKED_IN.set({ promptCount, checkouts: [...earlier, own] }, name)]);
}

/** Before a call, or with none at a stop: takes in what has changed in the rule files meanwhile. Gives lines for the person. */
export async function catchUpOnRules(session: HookSession, event: HookEvent, call?: CodingCall): Promise<string[]> {
  const { ruleFiles, folder } = session;
  // After git has brought files, all folders are searched, and a rule file that was there before is not to pass as brought.
  const isSearched = call !== undefined && bringsFiles(call);
  if (!isSearched && areRuleFilesAsRead(ruleFiles.stamps, folder, call ? filesRuled(call, folder) : [])) return [];
  const mayBeAgents =
    ruleFiles.isExposed ||
    isModelsShell() ||
    checkoutsOfTurn(session).some((key) => key !== checkoutKey(folder)) ||
    (call !== undefined && isProgramRunning(folder, session.promptTimeMs));
  const tracked = await ruleFiles.track(mayBeAgents ? "agent" : "user");
  noteKnown(session, event, tracked);
  return report(session, tracked);
}

/** If a call never reports, what it does to a rule file must still not pass as the person's. */
export async function trackBeforeCall({ ledger, folder, ruleFiles }: HookSession, call: CodingCall): Promise<void> {
  if (mayChangeRules(call, ruleFiles.names))
    await ledger.apply([CHANGING_RULES.set("unreported", checkoutKey(folder) + keyOfCall(call))]);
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
  if (!isHarmless) await noteWorkedIn(session);
  const folders = bringsFiles(call) ? undefined : foldersWithRules(changed);
  const tracked: Tracked = isHarmless ? { applied: [], warnings: [] } : await ruleFiles.track("agent", folders);
  const key = checkoutKey(folder) + keyOfCall(call);
  if (CHANGING_RULES.get(ledger, key)) await ledger.apply([CHANGING_RULES.set(goesOn ? "background" : null, key)]);
  if (goesOn) noteBeginning(folder, call, { files: [], goesOn });
  return { forPerson: report(session, tracked), forModel: tracked.proposed ? pendingNote(session) : "" };
}

/** At a start or a prompt. Gives lines for the person. */
export async function trackRuleFiles(session: HookSession, event: HookEvent): Promise<string[]> {
  const { ledger, ruleFiles, folder } = session;
  const calls = [...CHANGING_RULES.all(ledger, checkoutKey(folder))];
  const tracked = await ruleFiles.track(calls.length > 0 || isModelsShell() ? "agent" : "user");
  const isStartup = event.hook_event_name === "SessionStart" && event.source === "startup";
  const over = calls.filter(([, state]) => state === "unreported" || tracked.proposed || isStartup);
  if (over.length > 0) await ledger.apply(over.map(([key]) => CHANGING_RULES.set(null, key)));
  noteKnown(session, event, tracked);
  // A proposal is put again at each new session, since one line in the middle of a long run is easily missed.
  const proposed = isStartup ? ruleFiles.pending : tracked.proposed;
  return [...tracked.warnings, ...report(session, { ...tracked, proposed })];
}

/** The model need not be told of new markup, nor at first of rules that the host gives it. */
function noteKnown(session: HookSession, event: HookEvent, { applied, isFirst }: Tracked): void {
  if (applied.length === 0) return;
  const [isLoaded, markup] = [loadedBy(session, event), applied.filter(isOfMarkup).map(({ id }) => id)];
  const isKnown = (rule: Item): boolean => isFirst === true && (isLoaded(rule) || rule.scope.folder !== undefined);
  session.cursor.show((rule) => isKnown(rule) || markup.includes(rule.id));
}

function changesInWords({ user }: HookSession, changes: readonly RuleChange[]): string {
  const describe = ({ op, id, text = user.get(id)?.text ?? "" }: RuleChange): string =>
    `${op === "retract" ? "drops" : op === "revise" ? `rewords ${id} as` : "adds"} ${quote(text)}`;
  const more = changes.length > MOST_TOLD ? ` and ${changes.length - MOST_TOLD} more` : "";
  return `A change to the rule files ${changes.slice(0, MOST_TOLD).map(describe).join(", ")}${more}.`;
}

/** For the model, which would otherwise find the files saying one thing and the ledger another, with no reason given. */
export function pendingNote(session: HookSession): string {
  const { pending } = session.ruleFiles;
  if (!pending) return "";
  return `${changesInWords(session, pending.commands)} It came with an agent's edit or command, so the rules stay as they were until the user runs ${suggested("approve", pending.id)}. If it bears on your work, ask the user.`;
}

function report(session: HookSession, { applied: all, proposed, isFirst }: Tracked): string[] {
  const { user, folder } = session;
  const applied = all.filter((change) => !isOfMarkup(change));
  const rules = applied.flatMap(({ op, id }) => (op !== "retract" && user.get(id)) || []);
  const checks = guardNote(user, rules, folder);
  const files = firstFew([...new Set(applied.flatMap(({ source }) => source ?? []))]);
  const taken = isFirst
    ? `Tracking ${applied.length} ${applied.length === 1 ? "rule" : "rules"} from ${files}.`
    : changesInWords(session, applied);
  const proposal =
    proposed &&
    `${changesInWords(session, proposed.commands)} It came with the agent's edit or command, so the rules stay as they were unless you run ${suggested("approve", proposed.id)}. To turn it down: ${suggested("decline", proposed.id)}`;
  return [...(applied.length > 0 ? [taken + checks] : []), ...(proposal ? [proposal] : [])];
}
