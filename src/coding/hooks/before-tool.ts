import { fieldsOf, stringOf } from "../../agent/loose.js";
import { claimsAuthority } from "../calls/authority.js";
import { isIrreversible } from "../calls/irreversible.js";
import { isPointing, isScheduling } from "../calls/tools.js";
import { bansOf, breachesBy } from "../project/enforcement.js";
import { noteSpeaker } from "../project/speaker.js";
import type { CodingCall } from "../session.js";
import { type HookAnswer, tellPerson } from "./answer.js";
import { beginEffect } from "./effects.js";
import type { CallEvent } from "./event.js";
import { lookForChanges } from "./files.js";
import { mayChangeFiles, noteBeginning } from "./open-calls.js";
import { noteScheduled } from "./prompt.js";
import { askPerson, canAsk, isAllowed, OF_AUTHORITY, ofBreach } from "./questions.js";
import type { HookSession } from "./session.js";
import { catchUpOnRules, trackBeforeCall } from "./tracking.js";
import { enterWorktree } from "./worktrees.js";

/** Has the person asked about a call if a rule or a doubt calls for it, and otherwise notes that it begins. */
export async function beforeTool(session: HookSession, event: CallEvent, call: CodingCall): Promise<HookAnswer> {
  const { ledger, folder, host } = session;
  if (isScheduling(call)) await noteScheduled(ledger, [stringOf(fieldsOf(call.input).prompt)]);
  if (isPointing(call)) await noteSpeaker(session);
  await enterWorktree(session);
  // A change that is there already is someone else's, and must not pass as this call's.
  const ofRules = await catchUpOnRules(session, event, call);
  if (mayChangeFiles(call)) {
    await session.probed.check([...call.edits, ...call.touches]);
    await lookForChanges(session, call);
  }
  const { bans } = bansOf(ledger, session.guardingRules, folder.root);
  const breaches = await breachesBy(call, bans, folder.root);
  const asked = [...breaches.map(ofBreach), ...(claimsAuthority(call) ? [OF_AUTHORITY] : [])];
  const open = asked.filter((question) => !isAllowed(session, question));
  if (isIrreversible(session.irreversible.entries, call))
    open.push(...(await beginEffect(session, event, call, open.length === 0)));
  if (open.length === 0 || canAsk(host, event)) {
    // No hook follows a call that the person refuses, or a command in a skill's text. So such a call holds back no news.
    const mayNotReport = open.length > 0 || event.hook_event_name !== "PreToolUse";
    await trackBeforeCall(session, call);
    noteBeginning(folder, call, mayNotReport ? { files: [] } : {});
  }
  return { ...tellPerson(host, ofRules), ...(open.length > 0 && (await askPerson(session, event, open))) };
}
