import { type Item, renderSlice } from "../../index.js";
import { literal } from "../../model/wording.js";
import { briefWithin, cutShort } from "./context.js";
import { changedFiles, checker, fileOf } from "./files.js";
import { type Answer, MOST_CONTEXT, sizeFor, tellModel, within } from "./hosts.js";
import { settleRefused } from "./refusals.js";
import type { Session } from "./session.js";

const OPENING = "# From this project's reliance ledger (a file that you have read is the item file:PATH)";
/** The list of files gives way to the rules. */
const ROOM_FOR_FILES = [3000, 300];

function filesNote({ host }: Session, files: readonly Item[], room: number): string {
  const lines = files.map((item) => {
    const path = fileOf(item) ?? (item.probe as { path: string }).path;
    return `- ${literal(path)} ${item.status === "gone" ? "is gone" : "has changed"}`;
  });
  return files.length > 0
    ? `## Files that changed since they were read (read them again)\n${within(host, room, lines)}`
    : "";
}

/** At start, on resume and after a compaction. */
export async function onStart(session: Session): Promise<Answer> {
  const { ledger, host } = session;
  await settleRefused(session);
  const { repair } = await checker(session).resume();
  const files = await changedFiles(session, repair);
  const notes = ROOM_FOR_FILES.map((room) => filesNote(session, files, room));
  for (const note of new Set(notes)) {
    const frame = (brief: string): string => [OPENING, brief.trimEnd(), note].filter(Boolean).join("\n\n");
    const brief = briefWithin(session, MOST_CONTEXT - sizeFor(host, frame("")) - 2);
    if (brief !== undefined) return tellModel("SessionStart", frame(brief));
  }
  return {
    systemMessage: "reliance: the rules do not all fit in the model's context. It was told to run `reliance brief`.",
    ...tellModel("SessionStart", cutShort(session, ledger.brief().text, notes.at(-1))),
  };
}

/** A subagent inherits nothing from the session's start. It gets what binds it, and none of the history. */
export async function onSubagent(session: Session): Promise<Answer> {
  const { ledger, host } = session;
  // With nothing to probe, this only applies expiry.
  await ledger.recheck([]);
  const text = renderSlice(ledger.slice());
  return tellModel("SubagentStart", sizeFor(host, text) > MOST_CONTEXT ? cutShort(session, text) : text);
}
