// Splits a file into its lines or messages.

import { fieldsOf, type Loose, stringOf, tryJson } from "../../../agent/loose.js";
import type { Place } from "../../../agent/steps.js";
import { messageOf, refuse } from "../../../core/model/errors.js";
import { quote } from "../../../core/model/wording.js";
import { FORMATS } from "../transcript.js";

/** A file as it was saved, in pieces that each end with a line. */
export type SavedText = Iterable<string | Buffer>;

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

/** Failing to parse is slow, so a large file of something else is given up early. */
const MOST_UNREADABLE_LINES = 1000;
/** A list that is cut short may still have lines that parse, but their indexes would be wrong. */
const LIST_OPENING = /^(?:\[|\{$|\{\s*"messages"\s*:)/;

export const isAtif = (whole: Loose): boolean =>
  /^ATIF/i.test(stringOf(whole.schema_version)) && Array.isArray(whole.steps);

export function listIn(whole: unknown): readonly unknown[] | undefined {
  const { messages, history, input, contents, values, steps } = fieldsOf(whole);
  if (isAtif(fieldsOf(whole))) return steps as unknown[];
  return [whole, messages, history, input, contents, fieldsOf(values).messages].find(Array.isArray);
}

const entryOf = (value: unknown, name: string, index: number) => ({
  fields: Array.isArray(value) ? { messages: value } : fieldsOf(value),
  source: `${name}#${index}`,
});

/** A file that is one JSON value, which begins on this line. */
export function fileOfValue(whole: unknown, name: string, line = 0): LogFile {
  const entries = listIn(whole)?.map((each, at) => entryOf(each, name, at)) ?? [entryOf(whole, name, line)];
  return { name, header: fieldsOf(whole), entries, faults: new Map() };
}

function* linesOf(saved: SavedText): Generator<{ text: string; index: number }> {
  let index = 0;
  for (const piece of saved) {
    for (let start = 0; start < piece.length; index++) {
      const end = piece.indexOf("\n", start) + 1 || piece.length;
      const text = piece.slice(start, end).toString().trim();
      if (text) yield { text, index };
      start = end;
    }
  }
}

export const notJson = (fault: string): string =>
  `is not a transcript in plain UTF-8, or its JSON is broken: ${quote(fault)}`;

/** Each pass parses the lines anew, since they take several times the room of the steps that they give. */
function fileOfLines(saved: SavedText, name: string): LogFile {
  const faults = new Map<number, string>();
  function* entries() {
    for (const { text, index } of linesOf(saved)) {
      try {
        yield entryOf(JSON.parse(text), name, index);
      } catch (error) {
        faults.set(index, messageOf(error));
        if (faults.size > MOST_UNREADABLE_LINES) refuseAsUnknown(name, notJson(messageOf(error)));
      }
    }
  }
  return { name, header: {}, entries: { [Symbol.iterator]: entries }, faults };
}

export function splitFile(saved: SavedText, name: string): LogFile {
  const [first, second] = linesOf(saved);
  if (!first) refuseAsUnknown(name, notJson("it is empty"));
  if (second && tryJson(first.text) !== undefined) return fileOfLines(saved, name);
  try {
    return fileOfValue(JSON.parse(second ? [...saved].join("").trim() : first.text), name, first.index);
  } catch (error) {
    return LIST_OPENING.test(first.text) ? refuseAsUnknown(name, notJson(messageOf(error))) : fileOfLines(saved, name);
  }
}

/** What each entry gives, in order. It holds on to none of the entries. */
export function readEach<Read>(entries: Iterable<LogEntry>, read: (fields: Loose, place: Place) => Read[]): Read[] {
  return Array.from(entries, ({ fields, source }) => read(fields, { source })).flat();
}

export const THE_FORMATS = `The formats are ${FORMATS.slice(0, -1).join(", ")} and ${FORMATS.at(-1)}.`;

export function refuseAsUnknown(name: string, fault: string): never {
  const waysIn =
    'Any other log can be converted to ATIF, or to JSON Lines with one chat to a line: {"messages":[{"role":…,"content":…}]}.';
  refuse("invalid", `${quote(name)} ${fault}.`, `${THE_FORMATS} ${waysIn}`);
}
