import * as z from "zod";
import { fieldsOf, type Loose, stringOf } from "../../../agent/loose.js";
import { refuse } from "../../../core/model/errors.js";
import { parse } from "../../../core/model/parse.js";
import { firstFew, quote } from "../../../core/model/wording.js";
import { maskCredentials } from "../../../core/platform/credentials.js";
import { FORMATS, type Format, skippedIn, type Transcript } from "../transcript.js";
import {
  fileOfValue,
  isAtif,
  type LogFile,
  listIn,
  notJson,
  refuseAsUnknown,
  type SavedText,
  splitFile,
  THE_FORMATS,
} from "./entries.js";
import { type FormatReader, readerFor, recognise, showsFormat } from "./formats.js";
import { paired } from "./pairing.js";
import { miss, type Parsed } from "./parsed.js";

/** How to read a transcript. */
export interface ReadOptions {
  /** Recognised from the content when left out. */
  readonly format?: Format;
  /** What each item's `source` begins with. By default the file's path, or "transcript". */
  readonly name?: string;
}

export const readOptions = z.strictObject({ format: z.enum(FORMATS).optional(), name: z.string().optional() });

/** Each transcript's files by name, for a ledger that holds an earlier release's reading of them. */
export const originals = new WeakMap<Transcript, ReadonlyMap<string, SavedText>>();

/** The object around the entries, and then each of them. */
function* valuesIn({ header, entries }: LogFile): Generator<Loose> {
  yield header;
  for (const { fields } of entries) yield fields;
}

function faultIn({ header, entries: [first], faults }: LogFile): string {
  for (const fault of faults.values()) return notJson(fault);
  const fields = Object.keys(first?.fields ?? header);
  const has = `${first?.fields === header ? "it" : "its first entry"} has the fields ${firstFew(fields)}`;
  return `is valid JSON, but not a transcript in a known form: ${fields.length > 0 ? has : "it holds no messages"}`;
}

function readerOf(file: LogFile, asked: Format | undefined): FormatReader {
  const named = readerFor(asked);
  if (named) for (const value of valuesIn(file)) if ((named.fits ?? named.marks)(value)) return named;
  const found = recognise(valuesIn(file)) ?? refuseAsUnknown(file.name, faultIn(file));
  if (asked) refuse("invalid", `${quote(file.name)} is in the ${found.format} format, not ${asked}.`, THE_FORMATS);
  return found;
}

function transcriptOf(format: Format, readings: readonly Parsed[], { faults }: LogFile): Transcript {
  const unread = readings.flatMap((each) =>
    each.type === "miss" ? { what: each.what, count: 1, source: each.source } : [],
  );
  const steps = readings.filter((each) => each.type !== "miss");
  return { format, steps, ...skippedIn([{ skipped: { unreadable: faults.size, unknown: unread.length }, unread }]) };
}

const holdsChat = (fields: Loose): boolean =>
  // Gemini CLI's header may hold messages too.
  !("role" in fields || "call_id" in fields || "projectHash" in fields) &&
  (listIn(fields)?.some((each) => showsFormat(fieldsOf(each))) || isAtif(fields));

/** A file with one chat to a line, as for fine-tuning. Each is read as a file of its own would be. */
function chatsIn(file: LogFile, asked: Format | undefined): Transcript | undefined {
  if (Object.keys(file.header).length > 0) return undefined;
  const [chats, others]: [Transcript[], Parsed[]] = [[], []];
  for (const { fields, source } of file.entries) {
    if (holdsChat(fields)) chats.push(transcriptIn(fileOfValue(fields, source), asked));
    else if (showsFormat(fields)) return undefined;
    else others.push(miss("a line that holds no chat", { source }));
  }
  if (chats.length === 0) return undefined;
  const rest = transcriptOf(chats[0].format, others, file);
  return { ...rest, steps: chats.flatMap(({ steps }) => steps), ...skippedIn([...chats, rest]), chats };
}

export function transcriptIn(file: LogFile, asked?: Format): Transcript {
  const several = chatsIn(file, asked);
  if (several) return several;
  const reader = readerOf(file, asked);
  let session = stringOf(reader.session?.(file.header));
  // The session is looked for on the way, since each pass over the entries parses them.
  function* watched() {
    for (const entry of file.entries) {
      session ||= stringOf(reader.session?.(entry.fields));
      yield entry;
    }
  }
  const readings = reader.read({ ...file, entries: { [Symbol.iterator]: watched } });
  const transcript = transcriptOf(reader.format, paired(readings), file);
  return session ? { ...transcript, session } : transcript;
}

/** Reads a transcript from its text. Throws `invalid`, listing the formats, if it is none. */
export function parseTranscript(text: string, options: ReadOptions = {}): Transcript {
  const { format, name = "transcript" } = parse(readOptions, options, "the options");
  parse(z.string(), text, "the transcript's text");
  const file = splitFile([text], maskCredentials(name));
  const transcript = transcriptIn(file, format);
  originals.set(transcript, new Map([[file.name, [text]]]));
  return transcript;
}
