// Gemini CLI writes a message again, whole, each time that it changes. Each part counts where it first appears.

import { fieldsOf, type Loose, listOf, stringOf } from "../../../agent/loose.js";
import type { Ending, Place } from "../../../agent/steps.js";
import { endingOf, refused, unfinished } from "../../../coding/logs/endings.js";
import { message } from "../../../coding/logs/speech.js";
import { addIfNew } from "../../../core/model/collections.js";
import { type LogFile, readEach } from "./entries.js";
import { readMessage } from "./messages.js";
import { attributedTo, call, ended, type Parsed, unknownType } from "./parsed.js";

const NOTICES = new Set(["info", "warning", "error"]);
const ENDED = new Set(["success", "error", "cancelled"]);
const NEVER_BEGAN = /^.{0,60}(?:User denied|User did not allow|denied by policy|before it could start)/;
const REFERENCED_FILES = /^--- Content from referenced files ---/m;

export function isGemini(entry: Loose): boolean {
  const isContent = "parts" in entry && entry.role === "model";
  return isContent || entry.type === "gemini" || ("projectHash" in entry && "sessionId" in entry);
}

/** A command that fails still has the status "success", so a status can only make things worse. */
function geminiEnding(read: Ending, status?: unknown): Ending {
  const { text, isError } = read;
  if (NEVER_BEGAN.test(text)) return refused(text);
  if (status === "cancelled") return unfinished(text);
  return status === "error" || isError ? endingOf(text, true) : read;
}

/** The files that the user named with `@` are put after what they typed. */
function userTurn({ content, displayContent }: Loose, place: Place): Parsed[] {
  return readMessage({ role: "user", content }, place).flatMap((read) => {
    if (read.type !== "message" || read.speaker !== "user") return [read];
    const shown = displayContent && readMessage({ role: "user", content: displayContent }, place);
    if (Array.isArray(shown)) return [...message("host", read.text, place), ...shown];
    const start = REFERENCED_FILES.exec(read.text)?.index ?? read.text.length;
    return [...message("host", read.text.slice(start), place), ...message("user", read.text.slice(0, start), place)];
  });
}

function callWithResult({ id, name, args, result: parts, status }: Loose, place: Place): Parsed[] {
  const step = call(id, name, args, place);
  if (!ENDED.has(stringOf(status))) return [step];
  const read = readMessage({ role: "system", content: parts }, place);
  const text = read.map((each) => ("text" in each ? each.text : "")).join("\n");
  const given = read.find((each) => each.type === "result") ?? endingOf(text);
  return [step, ended(id, geminiEnding({ ...given, text }, status), place)];
}

function readRecord(record: Loose, place: Place): Parsed[] {
  if (record.type === "user") return userTurn(record, place);
  if (record.role === "user") return userTurn({ content: record.parts }, place);
  if ("role" in record) return readMessage(record, place);
  if (record.type !== "gemini")
    return NOTICES.has(stringOf(record.type)) ? [] : [unknownType("line", record.type, place)];
  const called = listOf(record.toolCalls).flatMap((each) => callWithResult(fieldsOf(each), place));
  // The calls of one message were all made before any returned.
  return [
    ...readMessage({ role: "assistant", content: record.content }, place),
    ...called.filter(({ type }) => type === "call"),
    ...called.filter(({ type }) => type === "result"),
  ];
}

export function readGemini({ entries, header }: LogFile): Parsed[] {
  const seen = new Set<string>();
  let isDelegated = header.kind === "subagent";

  function isNew(read: Parsed, messageId: unknown, isCopy: boolean): boolean {
    if (read.type === "miss") return !isCopy;
    if (read.type !== "message") return read.callId === "" || addIfNew(seen, `${read.type} ${read.callId}`);
    const areNewWords = addIfNew(seen, `${read.speaker} ${read.text}`);
    // A copy of the history may give old messages new ids.
    return (
      (messageId === undefined || addIfNew(seen, `${stringOf(messageId)} ${read.text}`)) && (areNewWords || !isCopy)
    );
  }

  return readEach(entries, (line, place) => {
    if (line.kind === "subagent") isDelegated = true;
    // What was rewound, or patched to shorten the model's context, still happened as it was first written.
    const isMetadata = ["$set", "$patch", "$rewindTo", "projectHash"].some((field) => field in line);
    const records = isMetadata ? listOf(fieldsOf(line.$set ?? line).messages).map(fieldsOf) : [line];
    const readings = records.flatMap((record) =>
      readRecord(record, place).flatMap((read) => {
        if (!isNew(read, record.id, isMetadata)) return [];
        const isBare = read.type === "result" && record.type !== "gemini";
        return isBare ? ended(read.callId, geminiEnding(read), place) : read;
      }),
    );
    return attributedTo(isDelegated ? "delegator" : "user", readings);
  });
}
