import { type Item, renderSlice } from "../../index.js";
import { literal } from "../../model/wording.js";
import type { CodingSession } from "../../session/coding.js";
import { fileOf } from "../../session/names.js";
import { briefWithin, cutShort } from "./context.js";
import { type Answer, type HostTraits, MOST_CONTEXT, tellModel, within } from "./hosts.js";
import { settleRefused } from "./refusals.js";

const OPENING = "# From this project's reliance ledger (a file that you have read is the item file:PATH)";
/** The list of files gives way to the rules. */
const ROOM_FOR_FILES = [3000, 300];

function filesNote(host: HostTraits, files: readonly Item[], room: number): string {
  const lines = files.map((item) => {
    const path = fileOf(item) ?? (item.probe as { path: string }).path;
    return `- ${literal(path)} ${item.status === "gone" ? "is gone" : "has changed"}`;
  });
  return files.length > 0
    ? `## Files that changed since they were read (read them again)\n${within(host, room, lines)}`
    : "";
}

/** At start, on resume and after a compaction. */
export async function onStart(session: CodingSession, host: HostTraits): Promise<Answer> {
  const { ledger, workspace } = session;
  await settleRefused(ledger);
  await workspace.checker.resume();
  const said = opening(session, host);
  workspace.cursor.show(({ kind }) => kind === "instruction");
  await workspace.cursor.save();
  return said;
}

function opening({ ledger, workspace }: CodingSession, host: HostTraits): Answer {
  const files = workspace.changed();
  const notes = ROOM_FOR_FILES.map((room) => filesNote(host, files, room));
  for (const note of new Set(notes)) {
    const frame = (brief: string): string => [OPENING, brief.trimEnd(), note].filter(Boolean).join("\n\n");
    const brief = briefWithin(ledger, host, MOST_CONTEXT - host.sizeOf(frame("")) - 2);
    if (brief) return tellModel("SessionStart", frame(brief.text));
  }
  return {
    systemMessage: "reliance: the rules do not all fit in the model's context. It was told to run `reliance brief`.",
    ...tellModel("SessionStart", cutShort(host, ledger.brief().text, notes.at(-1))),
  };
}

/** A subagent inherits nothing from the session's start. It gets what binds it, and none of the history. */
export async function onSubagent({ ledger }: CodingSession, host: HostTraits): Promise<Answer> {
  // With nothing to probe, this only applies expiry.
  await ledger.recheck([]);
  const text = renderSlice(ledger.slice());
  return tellModel("SubagentStart", host.sizeOf(text) > MOST_CONTEXT ? cutShort(host, text) : text);
}
