// Most calls break no rule, leave nothing to record, and come with no news. The watchlist shows that without the ledger.
// Nothing here answers a host: at the least doubt the hook goes the long way, which alone asks, tells and records.

import { join, resolve } from "node:path";
import { inputOf, type Loose } from "../../agent/loose.js";
import { isPlainFile } from "../../core/platform/disk.js";
import { claimsAuthority } from "../calls/authority.js";
import { isIrreversible } from "../calls/irreversible.js";
import { isPointing, isScheduling } from "../calls/tools.js";
import { breachesBy } from "../project/enforcement.js";
import { areRuleFilesAsRead } from "../project/rule-sources.js";
import { hasStamp, isDocument } from "../project/tree.js";
import type { CodingCall } from "../session.js";
import { codingCallIn, filesRuled } from "./call.js";
import type { CallEvent } from "./event.js";
import { isFromGuest } from "./hosts/all.js";
import { mayChangeFiles, mayChangeRules, noteBeginning } from "./open-calls.js";
import { type HookOptions, type Project, projectOf } from "./project.js";
import { isUpToDate, readWatchlist, type Watchlist } from "./watchlist.js";

/** A well-formed event of a call. Loading the events' schemas would take longer than all the rest. */
function callEventIn(input: Loose): CallEvent | undefined {
  const { hook_event_name: name, session_id: session, cwd, tool_name: tool } = input;
  const isCall = name === "PreToolUse" || name === "PostToolUse" || name === "PostToolUseFailure";
  if (!isCall || isFromGuest(input) || [session, cwd, tool].some((field) => typeof field !== "string"))
    return undefined;
  return { ...input, cwd: resolve(String(cwd)), tool_input: inputOf(input.tool_input) } as CallEvent;
}

const areAsSeen = ({ files }: Watchlist, project: Project): boolean => files.every((file) => hasStamp(project, file));

async function passesBefore(call: CodingCall, list: Watchlist, project: Project): Promise<boolean> {
  if (isScheduling(call) || isPointing(call) || claimsAuthority(call)) return false;
  if (!areRuleFilesAsRead(list.ruleStamps, project, filesRuled(call, project))) return false;
  if (mayChangeRules(call, list.ruleFiles) || (await breachesBy(call, list.forbidden.bans, project.root)).length > 0)
    return false;
  if (!mayChangeFiles(call)) {
    noteBeginning(project, call);
    return true;
  }
  const watched = new Set(list.files.map(({ name }) => name));
  const absent = [...call.edits, ...call.touches].filter((name) => !watched.has(name));
  if (absent.some((name) => isPlainFile(join(project.root, name))) || !areAsSeen(list, project)) return false;
  noteBeginning(project, call, { absent });
  return true;
}

function passesAfter(call: CodingCall, list: Watchlist, project: Project): boolean {
  // A document that is read again may be one that the user has named since.
  const needsNoRecord = (read: string): boolean =>
    !isPlainFile(join(project.root, read)) ||
    (!isDocument(read) && list.files.some(({ name, news }) => name === read && !news));
  return call.nature === "lookup" && !list.hasNews && call.reads.every(needsNoRecord) && areAsSeen(list, project);
}

/** Whether an event needs no answer, and has been dealt with. */
export async function takeShortcut(input: Loose, options: HookOptions): Promise<boolean> {
  const event = callEventIn(input);
  if (!event) return false;
  const isBefore = event.hook_event_name === "PreToolUse";
  // After an edit there is always something to record, so the sooner the long way begins the better.
  if (!isBefore && !options.install && /^(?:Edit|Write|apply_patch)$/.test(event.tool_name)) return false;
  const project = projectOf(event, options);
  if (!project) return true;
  const [call, list] = [codingCallIn(event, project), readWatchlist(project, event.session_id)];
  if (!list || !isUpToDate(list, project) || isIrreversible(list.irreversible.entries, call)) return false;
  return isBefore ? passesBefore(call, list, project) : passesAfter(call, list, project);
}
