import { isModelsShell } from "../../core/platform/shell.js";
import { suggested } from "../invocation.js";
import { tidyHeardRules } from "../project/lifetimes.js";
import { noteSpeaker } from "../project/speaker.js";
import { type HookAnswer, MOST_CONTEXT, tellModel, tellPerson } from "./answer.js";
import { settleUnreported } from "./effects.js";
import type { HookEvent } from "./event.js";
import { lookForChanges } from "./files.js";
import { guardRequest } from "./loading.js";
import { opening, subagentOpening } from "./opening.js";
import { removeOldNotes } from "./project.js";
import type { HookSession } from "./session.js";
import { trackRuleFiles } from "./tracking.js";
import { enterWorktree, forgetRemovedWorktrees } from "./worktrees.js";

const NOT_THE_USERS = "RELIANCE_AS or CODEX_THREAD_ID is set, as in a model's shell, so prompts here make no rules.";

/** At start, on resume and after a compaction. */
export async function onStart(session: HookSession, event: HookEvent<"SessionStart">): Promise<HookAnswer> {
  const { host, seen, cursor, flags } = session;
  // Nobody has watched a guest's calls, so a change to a rule file may be its model's.
  const report = flags.isGuest ? [] : await trackRuleFiles(session, event);
  if (isModelsShell()) report.unshift(NOT_THE_USERS);
  removeOldNotes(session.folder);
  await forgetRemovedWorktrees(session);
  await tidyHeardRules(session);
  await noteSpeaker(session);
  await settleUnreported(session, true);
  await lookForChanges(session);
  await seen.look(seen.specs.filter((file) => file.session !== session.name));
  const status = await session.resume();
  const request = flags.isGuest ? "" : await guardRequest(session);
  const room = MOST_CONTEXT - host.sizeOf(request && `\n\n${request}`);
  const { text, isWhole } = await opening(session, event, status, room);
  if (!isWhole)
    report.unshift(`The rules do not all fit in the model's context. It was told to run ${suggested("brief")}.`);
  await seen.noteTold(seen.untold);
  cursor.show(() => true);
  return { ...tellPerson(host, report), ...tellModel("SessionStart", [text, request], "\n\n") };
}

export async function onSubagent(session: HookSession, event: HookEvent<"SubagentStart">): Promise<HookAnswer> {
  await enterWorktree(session);
  // With nothing to probe, this only applies expiry.
  await session.ledger.recheck([]);
  return tellModel("SubagentStart", [subagentOpening(session, event)]);
}
