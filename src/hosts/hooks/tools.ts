import { firstFew } from "../../model/wording.js";
import type { Call } from "./call.js";
import { afterEffect, beforeEffect } from "./effects.js";
import type { CallEvent } from "./event.js";
import { checkFiles, fileId, namesOf, noteOwnChanges, noteSeen } from "./files.js";
import { type Answer, tellModel } from "./hosts.js";
import { isIrreversible, listedCommands } from "./irreversible.js";
import { outcomeOf } from "./outcome.js";
import { type Session, shortDigest, transcriptOf } from "./session.js";
import { supportsFor } from "./supports.js";

export async function beforeTool(
  session: Session,
  event: CallEvent,
  call: Call,
  list: readonly string[],
): Promise<Answer> {
  await checkFiles(session, namesOf(session, [...call.edits, ...call.touches]));
  return isIrreversible(list, event.tool_name, call) ? beforeEffect(session, event, call) : {};
}

export async function afterTool(
  session: Session,
  event: CallEvent,
  call: Call,
  list: readonly string[],
): Promise<Answer> {
  if (isIrreversible(list, event.tool_name, call)) {
    await afterEffect(session, event, call, outcomeOf(event, call, listedCommands(list, call)));
  }
  // A command line can change a file and fail afterwards.
  const failed = event.hook_event_name === "PostToolUseFailure";
  const edited = failed ? [] : namesOf(session, call.edits);
  await noteOwnChanges(session, [...edited, ...namesOf(session, call.touches)]);
  if (failed) return {};

  const repair = await noteSeen(session, [...edited, ...namesOf(session, call.reads)]);
  if (edited.length > 0) await recordEdit(session, event, edited);
  if (!repair?.reopened.length) return {};
  const files = firstFew(repair.changed.map(({ id }) => id));
  return tellModel(
    "PostToolUse",
    `${files} changed since it was last read. Look again at ${firstFew(repair.reopened, 10)}.`,
  );
}

/** An edit rests on the request and the rules behind it, so that correcting one of them finds the edit again. */
async function recordEdit(session: Session, event: CallEvent, names: readonly string[]): Promise<void> {
  const { tool_name: tool, tool_use_id: callId, tool_input: input } = event;
  // Not on its own file, though: every later change by anyone would reopen all the edits ever made to it.
  const own = new Set(names.map(fileId));
  const reliesOn = (await supportsFor(session, event)).filter(({ id }) => !own.has(id));
  if (reliesOn.length === 0) return;
  await session.ledger.record({
    id: `edit:${session.key}:${shortDigest([callId, input, names])}`,
    kind: "artifact",
    text: `Edited ${names.join(", ")}`,
    data: { tool, input: { paths: names } },
    reliesOn,
    source: transcriptOf(event),
  });
}
