// Splits a file into its lines, messages or spans.
import { fieldsOf, type Loose, tryJson } from "../../../session/loose.js";
import { spansIn } from "./otel/spans.js";
import type { Entry } from "./reading.js";

export interface Contents {
  /** The object around the list, if there is one. */
  readonly header: Loose;
  readonly entries: readonly Entry[];
  /** How many lines are not JSON. */
  readonly unreadable: number;
  /** Whether the whole file is JSON or JSON Lines. */
  readonly isJson: boolean;
}

/** Failing to parse is slow, so a large file of something else is given up early. */
const MOST_UNREADABLE_LINES = 1000;
const NOT_JSON: Contents = { header: {}, entries: [], unreadable: 0, isJson: false };

function listIn(whole: unknown): readonly unknown[] | undefined {
  const { messages, history, input, contents, values } = fieldsOf(whole);
  return [whole, messages, history, input, contents, fieldsOf(values).messages].find(Array.isArray);
}

export function contentsOf(text: string, name: string): Contents {
  const entry = (value: unknown, index: number): Entry => ({ fields: fieldsOf(value), source: `${name}#${index}` });
  /** A collector writes one export on each line. */
  const flattened = (entries: Entry[]): Entry[] =>
    entries.some(({ fields }) => spansIn(fields))
      ? entries.flatMap(({ fields }) => spansIn(fields) ?? []).map(entry)
      : entries;

  const whole = tryJson(text);
  if (whole !== undefined) {
    const list = listIn(whole);
    const line = text.slice(0, text.search(/\S/)).split("\n").length - 1;
    const entries = flattened(list?.map(entry) ?? [entry(whole, line)]);
    return { header: fieldsOf(whole), entries, unreadable: 0, isJson: true };
  }
  // A list that is cut short may still have lines that parse, but their indexes would be wrong.
  if (/^\s*(?:\[|\{\s*\n|\{\s*"messages"\s*:)/.test(text)) return NOT_JSON;
  const entries: Entry[] = [];
  let unreadable = 0;
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const value = tryJson(line);
    if (value !== undefined) entries.push(entry(value, index));
    else if (++unreadable > MOST_UNREADABLE_LINES) return NOT_JSON;
  }
  return { header: {}, entries: flattened(entries), unreadable, isJson: unreadable === 0 && entries.length > 0 };
}
