// What every reader is given and gives back.

import { inputOf, type Loose, stringOf } from "../../../agent/loose.js";
import type { Call, Ending, Place, Result, Speaker, Step } from "../../../agent/steps.js";
import { defined } from "../../../core/model/json.js";
import { quote } from "../../../core/model/wording.js";
import type { Format, Transcript } from "../transcript.js";

/** One line, message or span of a file. */
export interface LogEntry {
  readonly fields: Loose;
  readonly source: string;
}

export interface LogFile {
  readonly name: string;
  /** The object around the entries, if there is one. */
  readonly header: Loose;
  readonly entries: Iterable<LogEntry>;
  /** By its index, why each line met so far is not JSON. */
  readonly faults: ReadonlyMap<number, string>;
}

/** Something that was not understood. */
export interface Miss {
  readonly type: "miss";
  readonly what: string;
  readonly source: string;
}

export type Parsed = Step | Miss;

/** A transcript with the file that it came from. */
export interface RunFile {
  readonly path: string;
  readonly name: string;
  readonly entries: Iterable<LogEntry>;
  readonly transcript: Transcript;
  /** For a delegated run: the call that started it, where the host noted that. */
  readonly callId?: string;
}

export type ReadRun = (path: string, name?: string) => Promise<RunFile>;

/** All that differs between formats. To add one, write one of these, list it in `formats.ts`, and name it in `FORMATS`. */
export interface FormatReader {
  readonly format: Format;
  /** Whether an entry, or the object around the entries, shows that the file is in this format. */
  readonly marks: (entry: Loose) => boolean;
  /** Whether an entry can be read when the format is named. By default, `marks`. */
  readonly fits?: (entry: Loose) => boolean;
  readonly read: (file: LogFile) => Parsed[];
  /** The host's id for the run, if this entry has it. */
  readonly session?: (entry: Loose) => unknown;
  /** Finds the runs that a session delegated. */
  readonly runs?: (main: RunFile, readRun: ReadRun) => Promise<RunFile[]>;
  /** An entry of such a run's file, where the entry itself may not show that it is one. */
  readonly delegated?: (entry: Loose, name: string) => Loose;
}

/** What each entry gives, in order. It holds on to none of the entries. */
export function readEach<Read>(entries: Iterable<LogEntry>, read: (fields: Loose, place: Place) => Read[]): Read[] {
  return Array.from(entries, ({ fields, source }) => read(fields, { source })).flat();
}

export function miss(what: string, { source }: Place): Miss {
  return { type: "miss", what, source };
}

export function unknownType(thing: string, type: unknown, place: Place): Miss {
  return miss(stringOf(type) ? `a ${thing} of type ${quote(stringOf(type))}` : `a ${thing} with no type`, place);
}

export function call(id: unknown, name: unknown, input: unknown, place: Place): Call {
  return { type: "call", callId: stringOf(id), name: stringOf(name) || "unnamed", input: inputOf(input), ...place };
}

export function result(id: unknown, ending: Ending, place: Place): Result {
  return defined({ type: "result", callId: stringOf(id), ...ending, ...place });
}

/** Puts the words that are in the user's role down to who really said them. */
export function attributedTo<Read extends Parsed>(speaker: Speaker, readings: readonly Read[]): Read[] {
  return readings.map((read) => (read.type === "message" && read.speaker === "user" ? { ...read, speaker } : read));
}

/** Several blocks of text in one message are one turn. */
export function joinTurns<Read extends Parsed>(readings: readonly Read[]): Read[] {
  const joined: Read[] = [];
  for (const read of readings) {
    const last = joined.at(-1);
    if (read.type === "message" && last?.type === "message" && last.speaker === read.speaker) {
      joined[joined.length - 1] = { ...last, text: `${last.text}\n\n${read.text}` };
    } else joined.push(read);
  }
  return joined;
}
