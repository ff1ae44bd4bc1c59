import { isIrreversible } from "../calls/irreversible.js";
import { checkKindOf } from "../calls/programs.js";
import { isPointing } from "../calls/tools.js";
import { rulingOfCall } from "../project/speaker.js";
import type { CodingCall } from "../session.js";
import { type HookAnswer, tellModel, tellPerson } from "./answer.js";
import { endEffect, endingIn } from "./effects.js";
import { type CallEvent, isInBackground } from "./event.js";
import { noteFiles, noteReads } from "./files.js";
import { enteringNote } from "./loading.js";
import { lookAgainAt, withNews } from "./news.js";
import type { HookSession } from "./session.js";
import { reportOn } from "./stating.js";
import { trackAfterCall } from "./tracking.js";

/** Records what a call did, and gives the model any news. */
export async function afterTool(session: HookSession, event: CallEvent, reported: CodingCall): Promise<HookAnswer> {
  const outcome = isIrreversible(session.irreversible.entries, reported)
    ? await endEffect(session, event, reported)
    : "";
  // An editing tool that failed has changed nothing, but a command line can change a file and fail afterwards.
  const call = event.hook_event_name === "PostToolUseFailure" ? { ...reported, edits: [], reads: [] } : reported;
  const usedBefore = session.seen.names;
  // Codex has the exit status only in its transcript, which is not read without need.
  const ending = call.commands.some(checkKindOf) ? endingIn(event, session.host, call) : undefined;
  const { changed, reopened } = await noteFiles(session, call, ending);
  const { forPerson, forModel } = await trackAfterCall(session, reported, changed, isInBackground(event, call.line));
  const ruling = isPointing(call) && rulingOfCall(session.user);
  if (ruling) forPerson.push(reportOn(session, ruling));
  const entering = await enteringNote(session, event, usedBefore, [...call.reads, ...reported.edits]);
  const parts = [outcome, lookAgainAt(session, reopened), forModel, ...entering];
  // A subagent shares the session's cursor, and what it is told never reaches the session's own model.
  const told = event.agent_id ? parts : await withNews(session, parts, call.reads);
  await noteReads(session, call.reads);
  return { ...tellPerson(session.host, forPerson), ...tellModel(event.hook_event_name, told) };
}
